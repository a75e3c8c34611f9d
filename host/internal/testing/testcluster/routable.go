package testcluster

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"net"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const kubelet = "kubelet"

// podControllers are what real pods and their Services need besides the default
// controllers.
var podControllers = []string{
	"clusterrole-aggregation-controller",
	"endpoints-controller",
	"endpointslice-controller",
	"root-ca-certificate-publisher-controller",
	"ttl-after-finished-controller",
}

// Network says where real pods find the API server.
type Network struct {
	// Address is the one that the API server advertises.
	Address netip.Addr
	// Services is the range of Service addresses. Its first belongs to the API
	// server and, as there is no kube-proxy, must be an address of this host.
	Services netip.Prefix
}

// InstallRoutable is Install for StartRoutable. It returns the path of a kubelet
// of the same version as the servers.
func InstallRoutable(ctx context.Context, progress io.Writer) (string, error) {
	i, err := newInstaller(progress)
	if err != nil {
		return "", err
	}
	programs, err := i.routablePrograms(ctx)
	return programs[kubelet], err
}

func (i *installer) routablePrograms(ctx context.Context) (map[string]string, error) {
	servers := []string{apiServer, controllerManager, scheduler, kubelet}
	return i.findGroups(ctx, []string{etcd}, []string{kubectl}, servers)
}

// StartRoutable starts a control plane for a real kubelet to join, and for its
// pods to reach. There is no kwok, so AddNodes and SetNodeReady do not apply.
//
// The API server takes port 443 of every address, so the caller must be in a
// network namespace of its own.
func StartRoutable(ctx context.Context, network Network, crds ...[]byte) (*Cluster, error) {
	return launch(Options{CRDs: crds}, func(c *Cluster) error { return c.startRoutable(ctx, network) })
}

func (c *Cluster) startRoutable(ctx context.Context, network Network) error {
	programs, err := c.installer.routablePrograms(ctx)
	if err != nil {
		return err
	}
	etcdURL, err := c.startEtcd(ctx, programs[etcd])
	if err != nil {
		return err
	}
	if err := c.startRoutableAPIServer(ctx, programs[apiServer], etcdURL, network); err != nil {
		return err
	}
	if err := c.installCRDs(ctx); err != nil {
		return err
	}
	if err := c.startClients(programs, map[string][]string{
		scheduler: c.clientFlags(),
		controllerManager: append(c.controllerManagerFlags(slices.Concat(defaultControllers, podControllers)),
			"--root-ca-file="+c.AuthorityFile()),
	}); err != nil {
		return err
	}
	// No pod starts without this ConfigMap, as it is part of the service account's volume.
	return c.Await(ctx, "the controllers", func(ctx context.Context) error {
		_, err := c.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault).
			Get(ctx, "kube-root-ca.crt", metav1.GetOptions{})
		return err
	})
}

func (c *Cluster) startRoutableAPIServer(ctx context.Context, program, etcdURL string, network Network) error {
	c.server = "https://127.0.0.1:443"
	// One certificate serves the API's clients and is shown to the kubelet.
	serving := &x509.Certificate{
		Subject:     pkix.Name{CommonName: apiServer, Organization: []string{superusers}},
		IPAddresses: []net.IP{loopback, network.Address.AsSlice(), network.Services.Addr().Next().AsSlice()},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	return c.runAPIServer(ctx, program, serving,
		"--etcd-servers="+etcdURL,
		"--advertise-address="+network.Address.String(),
		"--secure-port=443",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-cluster-ip-range="+network.Services.String(),
		"--enable-aggregator-routing", // Reach a Service by its endpoints.
		"--kubelet-preferred-address-types=InternalIP",
		"--kubelet-client-certificate="+c.path("server.crt"),
		"--kubelet-client-key="+c.path("server.key"),
	)
}
