package testcluster

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

var loopback = net.IPv4(127, 0, 0, 1)

func (c *Cluster) startAPIServer(ctx context.Context, program, etcdURL string) error {
	address, err := c.ReserveAddress(ctx)
	if err != nil {
		return err
	}
	c.server = "https://" + address
	host, port, _ := strings.Cut(address, ":")
	serving := &x509.Certificate{
		Subject:     pkix.Name{CommonName: apiServer},
		IPAddresses: []net.IP{loopback},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	return c.runAPIServer(ctx, program, serving,
		"--etcd-servers="+etcdURL,
		"--bind-address="+host,
		"--advertise-address="+host,
		"--secure-port="+port,
		"--service-account-issuer="+c.server,
		"--service-cluster-ip-range=10.96.0.0/16",
		"--endpoint-reconciler-type=none",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", // As OpenShift does.
	)
}

// runAPIServer starts an API server at c.server with the serving certificate, and adds
// the flags that all clusters share. It returns once the server is ready.
func (c *Cluster) runAPIServer(ctx context.Context, program string, serving *x509.Certificate, flags ...string) error {
	if err := c.writeServerFiles(serving); err != nil {
		return err
	}
	admin, err := c.User(AdminUser, superusers)
	if err != nil {
		return err
	}
	c.Config, c.Kubeconfig = admin.Config, admin.Kubeconfig
	c.Client, err = kubernetes.NewForConfig(c.Config)
	if err != nil {
		return err
	}

	// Streaming lists need a newer etcd than conda-forge has. With them on,
	// informers see changes seconds late.
	gates := c.options.FeatureGates
	if !c.options.CurrentEtcd {
		gates = append([]string{"WatchList=false"}, gates...)
	}
	if err := c.startComponent(apiServer, program, append(flags,
		"--cert-dir="+c.Dir(),
		"--tls-cert-file="+c.path("server.crt"),
		"--tls-private-key-file="+c.path("server.key"),
		"--client-ca-file="+c.AuthorityFile(),
		"--authorization-mode=RBAC",
		"--service-account-key-file="+c.path("server.key"),
		"--service-account-signing-key-file="+c.path("server.key"),
		"--disable-admission-plugins=TaintNodesByCondition",
		"--enable-priority-and-fairness=false",
		"--allow-privileged",
		"--feature-gates="+strings.Join(gates, ","),
		"--audit-policy-file="+c.path("audit-policy.yaml"),
		"--audit-log-path="+c.audit.path,
		"--audit-log-maxsize=1000000", // megabytes: never rotate under the reader
	)...); err != nil {
		return err
	}
	return c.awaitAPIServer(ctx)
}

func (c *Cluster) awaitAPIServer(ctx context.Context) error {
	return c.Await(ctx, apiServer, func(ctx context.Context) error {
		if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
			return err
		}
		return c.ensureServiceAccount(ctx, metav1.NamespaceDefault, "default")
	})
}

func (c *Cluster) writeServerFiles(serving *x509.Certificate) (err error) {
	c.authority, err = newAuthority()
	if err != nil {
		return err
	}
	serving.KeyUsage = x509.KeyUsageDigitalSignature
	pair, err := issue(c.authority, serving)
	if err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		"ca.crt":            c.authority.certificatePEM,
		"server.crt":        pair.certificatePEM,
		"server.key":        pair.keyPEM,
		"audit-policy.yaml": []byte(auditPolicy),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// AuthorityFile is the path of the certificate that signs all the others.
func (c *Cluster) AuthorityFile() string {
	return c.path("ca.crt")
}
