package testcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	// Installing a cluster takes longer than controller-runtime waits for a logger.
	_ "tack.dev/tack/host/internal/util/logging"
)

const (
	// patience bounds every wait. It is far above what an idle machine needs,
	// because several clusters may be starting on the same two cores.
	patience     = 5 * time.Minute
	pollInterval = 50 * time.Millisecond
)

// Options say what to start. The zero value is a whole cluster with no nodes.
type Options struct {
	// CRDs are YAML streams of CustomResourceDefinitions. They are established
	// before kube-controller-manager starts, since its garbage collector takes
	// up to 30 s to notice one that comes later.
	CRDs [][]byte
	// APIOnly starts just etcd and kube-apiserver.
	APIOnly bool
	// CurrentEtcd runs the etcd 3.6 that tools/etcd pins, which takes minutes to build once. With it,
	// the API server answers consistent lists from its cache and streams lists, as current clusters do.
	CurrentEtcd bool
	// ReadyDelay is how long a started container takes to become ready.
	// At zero, a pod is still reported unready once.
	ReadyDelay time.Duration
	// Controllers adds to those that kube-controller-manager runs ("name"), or
	// takes from them ("-name"). Workloads, disruption budgets, volumes,
	// namespaces, service accounts and garbage collection are on by default.
	Controllers []string
	// FeatureGates, such as "MaxUnavailableStatefulSet=true", are given to every
	// Kubernetes program.
	FeatureGates []string
	// Progress is told when a program has to be installed or built, which can
	// take minutes. Nil means standard error.
	Progress io.Writer
}

// Cluster is a running cluster. Its methods are safe for concurrent use.
type Cluster struct {
	// Config has the administrator's credentials, and no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string
	// Client is made from Config.
	Client kubernetes.Interface
	// PodNetwork has the addresses of the simulated pods. It is a part of the loopback
	// range that no other cluster on this machine uses. Give it to every manager as
	// --pod-network, so that signals and actions reach nothing else.
	PodNetwork netip.Prefix

	options   Options
	installer *installer
	group     *group
	authority *keyPair // Signs the cluster's certificates. Its key never reaches a file.
	audit     *auditLog
	server    string
	ports     []*port
	stop      func() error

	mu         sync.Mutex
	components []*Process
}

// Start starts a cluster, first installing any program that is missing. The
// context bounds only the start: the cluster runs until Stop, or until this
// process ends in any way.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	return launch(options, func(c *Cluster) error { return c.start(ctx) })
}

// launch makes a cluster's folder and calls start, and leaves nothing if that fails.
func launch(options Options, start func(*Cluster) error) (*Cluster, error) {
	installer, err := newInstaller(options.Progress)
	if err != nil {
		return nil, err
	}
	group, err := newGroup()
	if err != nil {
		return nil, err
	}
	c := &Cluster{options: options, installer: installer, group: group}
	c.audit = newAuditLog(c.path("audit.log"))
	c.stop = sync.OnceValue(func() error {
		err := group.close()
		for _, port := range c.ports {
			err = errors.Join(err, port.release())
		}
		return err
	})
	if err := start(c); err != nil {
		return nil, errors.Join(fmt.Errorf("start the test cluster: %w", err), c.Stop())
	}
	return c, nil
}

// Stop ends the cluster's processes and removes its files. It may be called
// more than once.
func (c *Cluster) Stop() error {
	return c.stop()
}

// Dir is the folder with the cluster's data, credentials and logs. Stop removes
// it, along with whatever callers have put there.
func (c *Cluster) Dir() string {
	return c.group.dir
}

// Run starts another program, such as a manager, that ends with the cluster.
// Its output is appended to NAME.log in Dir.
func (c *Cluster) Run(name, program string, args ...string) (*Process, error) {
	return c.group.run(command{name: name, program: program, args: args, env: os.Environ()})
}

// Kubectl returns the path of kubectl, and installs it if there is none.
func (c *Cluster) Kubectl(ctx context.Context) (string, error) {
	paths, err := c.installer.find(ctx, kubectl)
	return paths[kubectl], err
}

// Err reports a component of the cluster that has exited, or nil if all run.
func (c *Cluster) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, component := range c.components {
		if err := component.Err(); err != nil {
			return err
		}
	}
	return nil
}

// Components returns the processes that Err watches, by name.
func (c *Cluster) Components() map[string]*Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	byName := map[string]*Process{}
	for _, component := range c.components {
		byName[component.name] = component
	}
	return byName
}

// NewNamespace creates a namespace whose name is prefix and a random suffix, and
// returns the name once pods can be created in it.
func (c *Cluster) NewNamespace(ctx context.Context, prefix string) (string, error) {
	namespace, err := c.Client.CoreV1().Namespaces().Create(ctx,
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix + "-"}}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("create a namespace: %w", err)
	}
	return namespace.Name, c.ensureServiceAccount(ctx, namespace.Name, "default")
}

// ensureServiceAccount creates a service account. Kubernetes' controller also creates
// the default account, but is slower and does not run under APIOnly.
func (c *Cluster) ensureServiceAccount(ctx context.Context, namespace, name string) error {
	_, err := c.Client.CoreV1().ServiceAccounts(namespace).Create(ctx,
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create service account %s/%s: %w", namespace, name, err)
	}
	return nil
}

func (c *Cluster) path(name string) string {
	return filepath.Join(c.group.dir, name)
}

// Monitor makes a process a component of the cluster, so that Err reports its exit.
func (c *Cluster) Monitor(process *Process) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.components = append(c.components, process)
}

// Await calls check until it returns nil. Await fails at once if a component has
// exited. After a timeout, it returns the last error from check.
func (c *Cluster) Await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		objection := check(ctx)
		if objection == nil {
			return nil
		}
		if err := c.Err(); err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w: %w", what, ctx.Err(), objection)
		case <-time.After(pollInterval):
		}
	}
}
