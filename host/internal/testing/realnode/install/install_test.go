//go:build linux && realnode

// This test has a node of its own, as it begins with a cluster that has never
// seen Tack. It follows docs/operations.md.
package install_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/deploy"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/realnode"
)

// What make builds for this test, and what it installs from.
const (
	checkout = "../../../../../"
	image    = checkout + "bin/image/tack_linux_" + runtime.GOARCH + ".tar"
	tack     = checkout + "bin/linux_" + runtime.GOARCH + "/tack"
	helm     = checkout + "tools/helm"
	chart    = checkout + "deploy/chart"

	system = "--namespace=tack-system"
)

const volume = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk-%[1]d}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /var/lib/disk-%[1]d, type: DirectoryOrCreate}
`

const database = `
apiVersion: apps.tack.dev/v1alpha1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 3
  podManagementPolicy: Parallel
  plugins: [{name: leader-last}]
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: app, image: %q, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`

var node *realnode.Node

func TestMain(m *testing.M) {
	if _, err := os.Stat(image); err != nil {
		fmt.Fprintf(os.Stderr, "error: %v; run this test with \"make test-node\"\n", err)
		os.Exit(1)
	}
	os.Exit(realnode.Main(nil, func(n *realnode.Node) int {
		node = n
		return m.Run()
	}))
}

// operator runs commands as the cluster's administrator.
type operator struct {
	*e2e.Namespace

	kubectl string
}

func TestHelmInstallsUpgradesAndUninstalls(t *testing.T) {
	api, err := client.NewWithWatch(node.Config, client.Options{})
	if err != nil {
		t.Fatal(err)
	}
	o := operator{Namespace: (&e2e.Rig{Cluster: node.Cluster, API: api}).Namespace(t)}
	o.kubectl, err = node.Kubectl(t.Context())
	o.Must(err)
	defer o.describeFailure()

	// The node may be sharing its processors with other tests.
	o.run(helm, "install", "tack", chart, system, "--create-namespace", "--wait",
		"--set=image.repository="+o.pushTack(), "--set=plugins.leader-last.limits.timeout=10s",
		"--set=manager.podNetwork={"+realnode.PodNetwork.String()+"}")
	o.run(o.kubectl, "wait", "plugins", "--all", "--for=condition=Ready", "--timeout=6m")
	o.expect("2", o.kubectl, "get", "deploy/tack-manager", system, "-o=jsonpath={.status.readyReplicas}")
	t.Log("installed")

	o.createDatabase()
	o.replaceTheLeader()
	o.rollOutByPlugin()
	t.Log("rolled out")

	o.upgradeWithTheAgent()
	o.restartAContainer()
	t.Log("restarted a container")

	o.uninstall()
}

func (o operator) pushTack() (repository string) {
	content, err := tarball.ImageFromPath(image, nil)
	o.Must(err)
	tag, err := name.NewTag(node.Registry.Reference("tack:" + deploy.Version()))
	o.Must(err)
	o.Must(remote.Write(tag, content, remote.WithContext(o.Context())))
	return tag.Repository.Name()
}

func (o operator) pushApp(version string) string {
	reference, err := node.Registry.Push(o.Context(), "app:"+version, version)
	o.Must(err)
	return reference
}

func (o operator) createDatabase() {
	for i := range 3 {
		o.Create(fmt.Sprintf(volume, i))
	}
	o.Create(fmt.Sprintf(database, o.pushApp("v1")))
	o.run(o.kubectl, "wait", "asts/db", "--for=condition=Ready", "--timeout=3m")
	o.run(o.kubectl, "exec", "db-0", "--", "sh", "-c", "echo kept >/data/row")
}

// replaceTheLeader deletes the leading manager, and waits until another leads.
func (o operator) replaceTheLeader() {
	leader := func() string {
		pod, _, _ := strings.Cut(o.run(o.kubectl, "get", "lease/tack-manager", system,
			"-o=jsonpath={.spec.holderIdentity}"), "_")
		return pod
	}
	first := leader()
	o.run(o.kubectl, "delete", "pod", first, system)
	o.Eventually(func() error {
		if next := leader(); next == "" || next == first {
			return fmt.Errorf("the Lease is held by %q", next)
		}
		return nil
	})
}

// rollOutByPlugin has db-2 go last, which the built-in strategy would take first.
func (o operator) rollOutByPlugin() {
	o.run(o.kubectl, "label", "pod/db-2", "role=leader")
	next := o.pushApp("v2")
	var order []string
	finish := o.WatchPods(func(pods []*corev1.Pod) error {
		for _, pod := range pods {
			if pod.Spec.Containers[0].Image == next && !slices.Contains(order, pod.Name) {
				order = append(order, pod.Name)
			}
		}
		return nil
	})
	o.run(o.kubectl, "patch", "asts/db", "--type=json",
		`--patch=[{"op":"replace","path":"/spec/template/spec/containers/0/image","value":"`+next+`"}]`)
	o.run(o.kubectl, "wait", "asts/db", "--for=condition=Ready", "--timeout=3m")
	if finish(); len(order) != 3 || order[2] != "db-2" {
		o.Errorf("pods were updated in the order %v", order)
	}
	o.expect("v2", o.kubectl, "exec", "db-2", "--", "cat", "/version")
}

// upgradeWithTheAgent starts from a CRD that lacks a field, as an older one would.
func (o operator) upgradeWithTheAgent() {
	before := o.Identities()
	o.run(o.kubectl, "patch", "crd/containerrecreaterequests.apps.tack.dev", "--type=json",
		`--patch=[{"op":"remove","path":"/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/agent"}]`)
	upgrade := []string{
		"upgrade", "tack", chart, system, "--reset-then-reuse-values", "--wait", "--set=agent.enabled=true",
	}
	if _, err := o.try("", helm, upgrade...); err == nil || !strings.Contains(err.Error(), "helm show crds") {
		o.Fatalf("an upgrade over an old CRD gave: %v", err)
	}
	_, err := o.try(o.run(helm, "show", "crds", chart),
		o.kubectl, "apply", "--server-side", "--force-conflicts", "--filename=-")
	o.Must(err)
	o.run(helm, upgrade...)
	if after := o.Identities(); !slices.Equal(before, after) {
		o.Errorf("the upgrade changed pods %q to %q", before, after)
	}
}

func (o operator) restartAContainer() {
	pod := []string{"get", "pod/db-1", "-o=jsonpath={.metadata.uid} {.status.containerStatuses[0].restartCount}"}
	uid, _, _ := strings.Cut(o.run(o.kubectl, pod...), " ")
	o.run(tack, "recreate", "db-1", "--container=app", "--drain=1s", "--timeout=3m")
	o.expect(uid+" 1", o.kubectl, pod...)
}

func (o operator) uninstall() {
	kept := func() string {
		return o.run(o.kubectl, "get", "crds,asts,pods,pvc", "--no-headers",
			"-o=custom-columns=:.metadata.name,:.metadata.uid,:.metadata.deletionTimestamp")
	}
	before := kept()
	o.run(helm, "uninstall", "tack", system, "--wait")
	o.Eventually(func() error {
		if left := o.run(o.kubectl, "get", "pods,clusterroles,clusterrolebindings,validatingadmissionpolicies,plugins",
			system, "--selector=app.kubernetes.io/name=tack", "-o=name"); left != "" {
			return errors.New("still there: " + left)
		}
		return nil
	})
	after := kept()
	if after != before || !strings.Contains(after, "data-db-2") ||
		!strings.Contains(after, "statefulsets.apps.tack.dev") {
		o.Errorf("before:\n%s\nafter:\n%s", before, after)
	}
	o.run(o.kubectl, "wait", "pods", "--all", "--for=condition=Ready", "--timeout=3m")
	o.expect("kept", o.kubectl, "exec", "db-0", "--", "cat", "/data/row")
}

func (o operator) describeFailure() {
	if o.Failed() {
		o.Log(o.try("", o.kubectl, "get", "pods,plugins,asts,events", "--all-namespaces"))
		o.Log(o.try("", o.kubectl, "logs", system, "--selector=app.kubernetes.io/name=tack", "--prefix", "--tail=20"))
	}
}

// try runs a program, in the test's namespace unless the arguments name another.
func (o operator) try(input, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(o.Context(), program, append([]string{"--namespace=" + o.NS}, args...)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+node.Kubeconfig, "KUBECACHEDIR="+node.Dir(),
		"HELM_CACHE_HOME="+node.Dir(), realnode.OrderlyExec)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s%s", cmd, err, output, &stderr)
	}
	return strings.TrimSpace(string(output)), err
}

func (o operator) run(program string, args ...string) string {
	o.Helper()
	output, err := o.try("", program, args...)
	o.Must(err)
	return output
}

func (o operator) expect(want, program string, args ...string) {
	o.Helper()
	if got := o.run(program, args...); got != want {
		o.Errorf("%v printed %q, want %q", args, got, want)
	}
}
