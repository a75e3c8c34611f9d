package testcluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// AdminUser is the name behind a Cluster's own Config, Kubeconfig and Client.
const AdminUser = "admin"

// superusers is the group that the API server lets do anything.
const superusers = "system:masters"

// User is a set of credentials for a cluster.
type User struct {
	// Name is how RBAC subjects and Cluster.Writes know the user.
	Name string
	// Config has no client-side rate limit.
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string
}

// User returns credentials for a user, who may do only what RBAC grants to that
// name or those groups. Group "system:masters" may do anything.
func (c *Cluster) User(name string, groups ...string) (*User, error) {
	pair, err := c.authority.clientCertificate(name, groups)
	if err != nil {
		return nil, fmt.Errorf("issue a certificate for %q: %w", name, err)
	}
	return c.newUser(name, &clientcmdapi.AuthInfo{
		ClientCertificateData: pair.certificatePEM, ClientKeyData: pair.keyPEM,
	})
}

// ServiceAccount returns credentials, good for a day, for a service account. It
// creates the account if the namespace lacks it.
func (c *Cluster) ServiceAccount(ctx context.Context, namespace, name string) (*User, error) {
	return c.serviceAccount(ctx, namespace, name, nil)
}

// ServiceAccountOnNode is ServiceAccount with a token that names a node, as that
// of a pod on it would.
func (c *Cluster) ServiceAccountOnNode(ctx context.Context, namespace, name, node string) (*User, error) {
	return c.serviceAccount(ctx, namespace, name, &authenticationv1.BoundObjectReference{
		APIVersion: "v1", Kind: "Node", Name: node,
	})
}

func (c *Cluster) serviceAccount(
	ctx context.Context, namespace, name string, boundTo *authenticationv1.BoundObjectReference,
) (*User, error) {
	if err := c.ensureServiceAccount(ctx, namespace, name); err != nil {
		return nil, err
	}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{
			ExpirationSeconds: new(int64(24 * time.Hour / time.Second)),
			BoundObjectRef:    boundTo,
		},
	}
	token, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("request a token for %s/%s: %w", namespace, name, err)
	}
	return c.newUser("system:serviceaccount:"+namespace+":"+name, &clientcmdapi.AuthInfo{Token: token.Status.Token})
}

func (c *Cluster) newUser(name string, credentials *clientcmdapi.AuthInfo) (*User, error) {
	const contextName = "tack"
	kubeconfig := clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			contextName: {Server: c.server, CertificateAuthorityData: c.authority.certificatePEM},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: credentials},
		Contexts:       map[string]*clientcmdapi.Context{contextName: {Cluster: contextName, AuthInfo: name}},
		CurrentContext: contextName,
	}
	config, err := clientcmd.NewDefaultClientConfig(kubeconfig, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("make a kubeconfig for %q: %w", name, err)
	}
	config.QPS = -1

	path := c.path("kubeconfig-" + rand.Text()[:8])
	if err := clientcmd.WriteToFile(kubeconfig, path); err != nil {
		return nil, fmt.Errorf("write a kubeconfig for %q: %w", name, err)
	}
	return &User{Name: name, Config: config, Kubeconfig: path}, nil
}
