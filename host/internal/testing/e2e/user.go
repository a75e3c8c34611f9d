package e2e

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"tack.dev/tack/host/internal/testing/testcluster"
)

// User runs commands and evicts pods in one namespace, under a name that the audit log tells from all others.
type User struct {
	n        *Namespace
	account  *testcluster.User
	client   kubernetes.Interface
	commands map[string][]string
}

// NewUser returns a user who may do anything. Commands has the command line of each program beside kubectl.
func NewUser(n *Namespace, commands map[string][]string) *User {
	n.Helper()
	account, err := n.User("user-of-"+n.NS, "system:masters")
	n.Must(err)
	client, err := kubernetes.NewForConfig(account.Config)
	n.Must(err)
	kubectl, err := n.Kubectl(n.Context())
	n.Must(err)
	u := &User{n: n, account: account, client: client, commands: map[string][]string{"kubectl": {kubectl}}}
	maps.Copy(u.commands, commands)
	return u
}

// Try runs a program in the namespace. The error includes all that the command has printed.
func (u *User) Try(program string, args ...string) error {
	line := slices.Concat(u.commands[program], args, []string{"--namespace", u.n.NS})
	cmd := exec.CommandContext(u.n.Context(), line[0], line[1:]...)
	home := filepath.Join(u.n.Dir(), "home")
	cmd.Env = append(os.Environ(), "KUBECONFIG="+u.account.Kubeconfig, "KUBERC=off", "KUBECACHEDIR="+home,
		"HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %q: %w\n%s", program, args, err, output)
	}
	return nil
}

// Run is Try, but fails the test on an error.
func (u *User) Run(program string, args ...string) {
	u.n.Helper()
	u.n.Must(u.Try(program, args...))
}

// Drain starts "kubectl drain" on each of the nodes, all at once. The function that it returns gives
// an error while any of them runs, and fails the test if one has failed.
func (u *User) Drain(nodes []string) (result func() error) {
	errs, done := make([]error, len(nodes)), make(chan struct{})
	go func() {
		defer close(done)
		var running sync.WaitGroup
		for i, node := range nodes {
			running.Go(func() { errs[i] = u.Try("kubectl", "drain", node) })
		}
		running.Wait()
	}()
	u.n.Cleanup(func() { <-done })
	return func() error {
		u.n.Helper()
		select {
		case <-done:
			u.n.Must(errors.Join(errs...))
			return nil
		default:
			return errDraining
		}
	}
}

var errDraining = errors.New("kubectl drain has not ended")

// Evict asks once for a pod's eviction, and returns the status code of the answer, or 0 if there is none.
func (u *User) Evict(ctx context.Context, pod *corev1.Pod) int {
	err := u.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).Body(&policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}).Do(ctx).Error()
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(status.Status().Code)
	} else if err != nil {
		return 0
	}
	return http.StatusCreated
}

// WantEviction fails the test unless the eviction of a pod gets that status code.
func (u *User) WantEviction(pod *corev1.Pod, want int) {
	u.n.Helper()
	if got := u.Evict(u.n.Context(), pod); got != want {
		u.n.Fatalf("the eviction of pod %s got %d, want %d", pod.Name, got, want)
	}
}

// Evictions counts the user's evictions by status code. It fails the test if the server has failed at one,
// as it does at a pod that has two budgets.
func (u *User) Evictions() map[int]int {
	u.n.Helper()
	writes, err := u.n.Cluster.Writes(u.n.Context(), u.account.Name)
	u.n.Must(err)
	codes := map[int]int{}
	for _, write := range writes {
		if write.Subresource != "eviction" {
			continue
		}
		if codes[write.Code]++; write.Code >= http.StatusInternalServerError {
			u.n.Fatalf("the eviction of pod %s got %d", write.Name, write.Code)
		}
	}
	return codes
}
