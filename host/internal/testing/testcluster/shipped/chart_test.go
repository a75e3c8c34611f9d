package shipped_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/deploy"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

const checkout = "../../../../../"

// render returns the chart's manifests, or an error with Helm's message.
func render(t *testing.T, namespace string, values ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), checkout+"tools/helm", "template", "tack", checkout+"deploy/chart",
		"--kube-version=1.32.0",
		"--namespace="+namespace,
		"--set="+strings.Join(append([]string{"image.repository=registry.example/tack"}, values...), ","))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	manifests, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &stderr)
	}
	return string(manifests), err
}

func TestTheChartNamesEveryPluginAndController(t *testing.T) {
	n := rig.Namespace(t)
	folders, err := os.ReadDir(checkout + "plugins")
	n.Must(err)
	plugins, err := shipped.Objects(deploy.Manager, "Plugin")
	n.Must(err)
	var got, want []string
	for _, folder := range folders {
		if folder.IsDir() {
			want = append(want, folder.Name())
		}
	}
	want = append(want, v1alpha1.BuiltinRules)
	slices.Sort(want)
	for _, plugin := range plugins {
		got = append(got, plugin.GetName())
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("plugins in values.yaml (-want +got):\n%s", diff)
	}
	got = strings.Split(regexp.MustCompile(`--controllers=(.*)`).FindStringSubmatch(deploy.Manager)[1], ",")
	diff := cmp.Diff(slices.Sorted(slices.Values(manager.Controllers())), slices.Sorted(slices.Values(got)))
	if diff != "" {
		t.Errorf("controllers in values.yaml (-want +got):\n%s", diff)
	}
}

func TestValuesNarrowTheManagersRights(t *testing.T) {
	t.Parallel()
	n, managed, other := rig.Namespace(t), rig.Namespace(t), rig.Namespace(t)
	manifests, err := render(t, n.NS, "controllers={asts}", "namespaces={"+managed.NS+"}")
	n.Must(err)
	bindings, err := shipped.Objects(manifests, "RoleBinding", "ClusterRoleBinding")
	n.Must(err)
	for _, binding := range bindings {
		binding.SetName(binding.GetName() + ":" + n.NS) // The plain manifest has the same names.
	}
	n.Must(shipped.Create(t.Context(), rig.Cluster, bindings))
	user := "system:serviceaccount:" + n.NS + ":tack-manager"
	expectRights(n, user, managed.NS, []string{"create pods", "list plugins.apps.tack.dev"},
		[]string{"create deployments.apps", "patch daemonsets.apps"})
	expectRights(n, user, other.NS, nil, []string{"create pods", "list pods"})
}

func TestTheAPIServerAcceptsEveryOption(t *testing.T) {
	t.Parallel()
	n := rig.Namespace(t)
	manifests, err := render(t, n.NS,
		"image.digest=sha256:"+strings.Repeat("a", 64), "image.pullSecrets={regcred}",
		"plugins.waves=null", "plugins.weighted=false",
		"manager.args={--workers=4}", "manager.env[0].name=A",
		"manager.podLabels.team=a", "manager.podAnnotations.note=a",
		"manager.volumes[0].name=ca", "manager.volumeMounts[0].name=ca",
		"manager.volumeMounts[0].mountPath=/ca", "manager.priorityClassName=high",
		"manager.pluginKeys.release=-----BEGIN PUBLIC KEY-----",
		"agent.enabled=true", "agent.hostNetwork=false", "agent.healthPort=9001",
		"agent.criSocket=/run/crio/crio.sock", "agent.args={--metrics-bind-address=:9000}", "agent.env[0].name=A")
	n.Must(err)
	workloads, err := shipped.Objects(manifests, "Deployment", "DaemonSet")
	n.Must(err)
	for _, workload := range workloads {
		n.Must(n.API.Create(t.Context(), workload, client.DryRunAll, client.FieldValidation("Strict")))
	}
	if len(workloads) != 2 || !strings.Contains(manifests, "/run/cri/crio.sock") ||
		strings.Count(manifests, "9001") != 2 || strings.Contains(manifests, "hostNetwork") ||
		strings.Count(manifests, "plugin-key.apps.tack.dev/release") != 2 || !strings.Contains(manifests, "note: a") ||
		!strings.Contains(manifests, "--plugin-key=/etc/tack/plugin-keys/release") ||
		strings.Contains(manifests, "waves") || strings.Contains(manifests, "weighted") {
		t.Errorf("the values were not all followed:\n%s", manifests)
	}
}

func TestTheChartRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"image.repository=":                   "make image PUSH=",
		"manager.pluginKeys.a=cosign.pub":     "BEGIN PUBLIC KEY",
		"agent.enable=true":                   "'enable' not allowed",
		"controllers={job}":                   "must be one of 'ud'",
		"controllers={ud},agent.enabled=true": "without controller crr",
	} {
		if _, err := render(t, shipped.Namespace, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", values, err, want)
		}
	}
}
