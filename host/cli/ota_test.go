package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// The scripts' tack is this test binary, and a busy machine's manager is slow.
func init() { otaManagerTimeout = 3 * time.Minute }

const otaDaemonSet = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, annotations: {apps.openyurt.io/update-strategy: OTA}}
spec:
  selector: {matchLabels: {app: agent}}
  updateStrategy: {type: OnDelete}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: app, image: "app:1"}]
`

// The scripts in testdata/ota have kubectl, a manager, and a namespace $NS in which
// DaemonSet agent runs image app:1 on the nodes n1 and n2, as pods $POD1 and $POD2.
// Command end-pull IMAGE PHASE ends the pod that pulls an image.
func TestOTAScripts(t *testing.T) {
	t.Parallel()
	start, stop := e2e.Shared(e2e.Options{
		Nodes: []testcluster.Node{{Name: "n1"}, {Name: "n2"}}, Manager: manager.Options{Controllers: []string{"ds"}},
	})
	t.Cleanup(stop)
	rig := start(t)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/ota",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			tb, _ := env.T().(testing.TB)
			n := rig.Namespace(tb)
			n.Create(otaDaemonSet)
			n.Eventually(func() error {
				marked := 0
				for _, pod := range n.Pods() {
					if pods.IsReady(&pod) && pods.Condition(&pod, v1alpha1.PodNeedUpgrade) != nil {
						env.Setenv("POD"+strings.TrimPrefix(pod.Spec.NodeName, "n"), pod.Name)
						marked++
					}
				}
				if marked < 2 {
					return fmt.Errorf("%d pods are ready and marked", marked)
				}
				return nil
			})
			env.Values["namespace"] = n
			return useCluster(t.Context(), env, rig.Cluster, n.NS)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"end-pull": func(ts *testscript.TestScript, _ bool, args []string) {
				n, _ := ts.Value("namespace").(*e2e.Namespace)
				endPull(n, args[0], corev1.PodPhase(args[1]))
			},
		},
	})
}

// endPull plays the kubelet, as the simulated one pulls nothing.
func endPull(n *e2e.Namespace, image string, phase corev1.PodPhase) {
	n.Eventually(func() error {
		for _, pod := range n.Pods() {
			if pod.Labels[v1alpha1.LabelPrePull] != "" && pod.Spec.Containers[0].Image == image && pods.IsReady(&pod) {
				patch := fmt.Appendf(nil, `{"status":{"phase":%q}}`, phase)
				_, err := n.Client.CoreV1().Pods(n.NS).Patch(n.Context(), pod.Name, types.MergePatchType, patch,
					metav1.PatchOptions{}, "status")
				return err
			}
		}
		return fmt.Errorf("no pod is pulling %s", image)
	})
}
