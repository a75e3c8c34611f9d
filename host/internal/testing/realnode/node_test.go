//go:build linux && realnode

package realnode_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAPodReachesTheAPIServerAsItsServiceAccount(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	kubectl, err := node.Kubectl(t.Context())
	f.Must(err)
	f.create(fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: client}
spec:
  restartPolicy: Never
  securityContext: {runAsUser: 65532}
  containers:
  - name: client
    image: $REGISTRY/app:v1
    command: [/bin/kubectl, get, secrets]
    volumeMounts: [{name: kubectl, mountPath: /bin/kubectl, readOnly: true}]
  volumes: [{name: kubectl, hostPath: {path: %q}}]`, kubectl))
	f.awaitPod("client", func(pod *corev1.Pod) error {
		if container(pod, "client").State.Terminated == nil {
			return fmt.Errorf("the pod is %s", pod.Status.Phase)
		}
		return nil
	})

	// Only a server that trusts the token, and whose certificate was trusted, says this.
	want := fmt.Sprintf(`User "system:serviceaccount:%s:default" cannot list resource "secrets"`, f.NS)
	logs, err := f.run("kubectl", "logs", "client")
	f.Must(err)
	if !strings.Contains(logs, want) {
		t.Errorf("the pod's log is %q, want it to say %q", logs, want)
	}
}

func TestTheAPIServerReachesAPodThroughItsService(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.create(`{apiVersion: v1, kind: Service, metadata: {name: web}, ` +
		`spec: {selector: {app: web}, ports: [{port: 80}]}}`)
	f.create(`
apiVersion: v1
kind: Pod
metadata: {name: web, labels: {app: web}}
spec:
  terminationGracePeriodSeconds: 0
  containers: [{name: web, image: "$REGISTRY/app:v1", command: [httpd, -f]}]`)
	var page []byte
	f.Eventually(func() (err error) {
		page, err = f.Client.CoreV1().Services(f.NS).ProxyGet("http", "web", "", "version", nil).DoRaw(t.Context())
		return err
	})
	if string(page) != "v1" {
		t.Errorf("got page %q, want v1", page)
	}
}
