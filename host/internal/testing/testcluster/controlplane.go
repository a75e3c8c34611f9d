package testcluster

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
)

// The programs of a cluster. Each is also the name of its user and its log.
const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	kubectl           = "kubectl"
	kwok              = "kwok"
)

// defaultControllers leaves out the node lifecycle controller, which reacts only
// every few seconds. SetNodeReady does its work at once instead.
var defaultControllers = []string{
	"daemonset-controller",
	"deployment-controller",
	"disruption-controller",
	"garbage-collector-controller",
	"job-controller",
	"namespace-controller",
	"persistentvolume-binder-controller",
	"persistentvolume-protection-controller",
	"persistentvolumeclaim-protection-controller",
	"pod-garbage-collector-controller",
	"replicaset-controller",
	"serviceaccount-controller",
	"statefulset-controller",
}

func (c *Cluster) start(ctx context.Context) error {
	programs, err := c.installer.programs(ctx, c.options.APIOnly)
	if err != nil {
		return err
	}
	if c.options.CurrentEtcd {
		if programs[etcd], err = c.installer.buildTool(ctx, etcd); err != nil {
			return err
		}
	}
	if err := c.reservePodNetwork(ctx); err != nil {
		return err
	}
	etcdURL, err := c.startEtcd(ctx, programs[etcd])
	if err != nil {
		return err
	}
	if err := c.startAPIServer(ctx, programs[apiServer], etcdURL); err != nil {
		return err
	}
	if err := c.installCRDs(ctx); err != nil {
		return err
	}
	if c.options.APIOnly {
		return nil
	}
	return c.startControllers(ctx, programs)
}

func (c *Cluster) startEtcd(ctx context.Context, program string) (url string, err error) {
	address, err := c.ReserveAddress(ctx)
	if err != nil {
		return "", err
	}
	url = "http://" + address
	if err := c.startComponent(etcd, program,
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+url,
		"--advertise-client-urls="+url,
		"--listen-peer-urls=http://127.0.0.1:0",
		"--unsafe-no-fsync",
		"--logger=zap",
		"--log-level=warn",
	); err != nil {
		return "", err
	}
	return url, c.Await(ctx, etcd, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

func (c *Cluster) startControllers(ctx context.Context, programs map[string]string) error {
	stages, err := kubeletStages(c.options.ReadyDelay)
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.path("stages.yaml"), stages, 0o600); err != nil {
		return err
	}
	flags := map[string][]string{
		scheduler:         c.clientFlags(),
		controllerManager: c.controllerManagerFlags(slices.Concat(c.options.Controllers, defaultControllers)),
		kwok: {
			"--config=" + c.path("stages.yaml"),
			"--manage-nodes-with-label-selector=" + labelKubelet + "=running",
			"--node-lease-duration-seconds=0",
			"--node-ip=127.0.0.1",
			"--cidr=" + c.PodNetwork.String(),
			"--v=WARN",
		},
	}
	if err := c.startClients(programs, flags); err != nil {
		return err
	}
	// These programs serve no health check here, but each is working once it
	// watches pods.
	return c.Await(ctx, "the controllers", func(context.Context) error {
		for name := range flags {
			watching, err := c.audit.watchesPods(name)
			if err != nil {
				return err
			}
			if !watching {
				return fmt.Errorf("%s does not watch pods yet", name)
			}
		}
		return nil
	})
}

// startClients starts each program that has flags, as a user of its own name.
func (c *Cluster) startClients(programs map[string]string, flags map[string][]string) error {
	for name, args := range flags {
		user, err := c.User(name, superusers)
		if err != nil {
			return err
		}
		if err := c.startComponent(name, programs[name], append(args, "--kubeconfig="+user.Kubeconfig)...); err != nil {
			return err
		}
	}
	return nil
}

// clientFlags are those that the scheduler and the controller manager share.
func (c *Cluster) clientFlags() []string {
	return []string{
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=1000",
		"--kube-api-burst=2000",
		"--feature-gates=" + strings.Join(c.options.FeatureGates, ","),
	}
}

func (c *Cluster) controllerManagerFlags(controllers []string) []string {
	return append(c.clientFlags(),
		// The first mention of a controller wins.
		"--controllers="+strings.Join(controllers, ","),
		// The default is created if missing, outside the cluster's folder.
		"--flex-volume-plugin-dir="+c.path("flexvolume"),
		// By default, each change to an autoscaler takes 15 s to have an effect.
		"--horizontal-pod-autoscaler-sync-period=500ms",
	)
}

// RunControllers starts a further kube-controller-manager, with only the given
// controllers and no rate limit, as a user of that name who may do anything.
// Take the same controllers out of the cluster's own with Options.Controllers.
func (c *Cluster) RunControllers(ctx context.Context, name string, controllers ...string) (*Process, error) {
	programs, err := c.installer.programs(ctx, false)
	if err != nil {
		return nil, err
	}
	user, err := c.User(name, superusers)
	if err != nil {
		return nil, err
	}
	return c.Run(name, programs[controllerManager],
		append(c.controllerManagerFlags(controllers), "--kube-api-qps=-1", "--kubeconfig="+user.Kubeconfig)...)
}

func (c *Cluster) startComponent(name, program string, args ...string) error {
	// The caller's environment could bring proxies, ETCD_* settings or a kwok
	// configuration. A higher GOGC trades memory for CPU, which is scarcer.
	env := []string{"HOME=" + c.Dir(), "TMPDIR=" + c.Dir(), "GOGC=200"}
	process, err := c.group.run(command{name: name, program: program, args: args, env: env})
	if err != nil {
		return err
	}
	c.Monitor(process)
	return nil
}
