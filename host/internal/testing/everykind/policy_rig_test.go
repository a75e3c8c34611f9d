package everykind

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

// ownKinds are the workloads whose pods Tack's kinds create. Each has four pods.
var ownKinds = map[string]func(*simtest.Cluster) client.Object{
	"recreated": workloads["recreated"], "with a grace period": workloads["with a grace period"],
	"clones": workloads["clones"], "extended daemon": workloads["extended daemon"],
	"clones with a surge": patched(workloads["clones"], `{spec: {updateStrategy: {maxSurge: 2, maxUnavailable: 0}}}`),
	"daemon with a canary": patched(workloads["extended daemon"],
		`{spec: {strategy: {canary: {replicas: 1, duration: 1m, noRestartsDuration: 1m}}}}`),
	"united sets":   united("advancedStatefulSetTemplate"),
	"united clones": united("cloneSetTemplate"),
}

// coveredKinds adds those whose pods Kubernetes creates.
var coveredKinds = func() map[string]func(*simtest.Cluster) client.Object {
	all := maps.Clone(ownKinds)
	all["group"], all["native daemon"] = workloads["group"], workloads["native daemon"]
	all["united deployments"] = united("deploymentTemplate")
	return all
}()

var onDeleteKinds = map[string]func(*simtest.Cluster) client.Object{
	"set":    patched(workloads["recreated"], `{spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}`),
	"clones": patched(workloads["clones"], `{spec: {updateStrategy: {type: OnDelete}}}`),
}

func united(subsetKind string) func(*simtest.Cluster) client.Object {
	return func(c *simtest.Cluster) client.Object {
		ud := &v1alpha1.UnitedDeployment{}
		c.Create(ud, `
metadata: {name: db}
spec:
  replicas: 4
  selector: {matchLabels: {app: db}}
  topology: {subsets: [{name: a}, {name: b}]}
  template: {`+subsetKind+`: {spec: {`+template+`}}}`)
		return ud
	}
}

func patched(create func(*simtest.Cluster) client.Object, patch string) func(*simtest.Cluster) client.Object {
	return func(c *simtest.Cluster) client.Object {
		workload := create(c)
		mergePatch(c, workload, patch)
		return workload
	}
}

func mergePatch(c *simtest.Cluster, object client.Object, patch string) {
	c.T.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	c.Must(err)
	copied, _ := object.DeepCopyObject().(client.Object)
	c.Must(c.Client.Patch(context.Background(), copied, client.RawPatch(types.MergePatchType, data)))
}

// policyRig is a workload in a namespace that is labelled tier=prod. Plugin "gate" selects nothing, and plugin
// "judge" holds, unless their settings say "open".
type policyRig struct {
	*rig
	namespace *corev1.Namespace
	policy    *v1alpha1.RolloutPolicy
	gate      *strategytest.Plugin
	// purposes has those that the gate was asked about.
	purposes map[abi.Purpose]bool
	// pause is how much time passes after each edit.
	pause time.Duration
}

func forEachOf(t *testing.T, all map[string]func(*simtest.Cluster) client.Object, test func(*policyRig)) {
	t.Helper()
	for name, create := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newPolicyRig(t, create))
		})
	}
}

func only(names ...string) map[string]func(*simtest.Cluster) client.Object {
	some := map[string]func(*simtest.Cluster) client.Object{}
	for _, name := range names {
		some[name] = coveredKinds[name]
	}
	return some
}

func newPolicyRig(t *testing.T, create func(*simtest.Cluster) client.Object) *policyRig {
	t.Helper()
	r := &policyRig{rig: newRig(t, create), purposes: map[abi.Purpose]bool{}, namespace: &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: simtest.Namespace, Labels: map[string]string{"tier": "prod"}},
	}}
	r.pause = restTime
	r.Must(r.Client.Create(t.Context(), r.namespace))
	isOpen := func(c *abi.Common) bool { return strings.Contains(string(c.Settings), "open") }
	r.gate = &strategytest.Plugin{Select: func(request *abi.SelectRequest) abi.SelectResponse {
		r.purposes[request.Purpose] = true
		response := abi.SelectResponse{Reason: "frozen"}
		for _, item := range request.Items {
			if item.Candidate && isOpen(&request.Common) {
				response.Names, response.Reason = append(response.Names, item.Name), ""
			}
		}
		return response
	}}
	r.Plugins.Set("gate", r.gate)
	r.Plugins.Set("judge", &strategytest.Plugin{Judge: func(request *abi.JudgeRequest) abi.JudgeResponse {
		if isOpen(&request.Common) {
			return abi.JudgeResponse{Verdict: abi.VerdictProceed}
		}
		return abi.JudgeResponse{Verdict: abi.VerdictHold, Reason: "frozen"}
	}})
	return r
}

// restTime is enough for a whole rollout.
const restTime = 10 * time.Minute

func (r *policyRig) rest() { r.Advance(r.pause) }

// require creates the policy "freeze", or gives it another plugin.
func (r *policyRig) require(plugin string) {
	r.T.Helper()
	spec := `{spec: {namespaceSelector: {matchLabels: {tier: prod}}, plugins: [` + plugin + `]}}`
	if r.policy == nil {
		r.policy = &v1alpha1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: "freeze"}}
		r.Decode(spec, r.policy)
		r.Must(r.Client.Create(context.Background(), r.policy))
	} else {
		mergePatch(r.Cluster, r.policy, spec)
	}
	r.rest()
}

func (r *policyRig) freeze() { r.require("{name: gate}") }
func (r *policyRig) thaw()   { r.require("{name: gate, settings: open}") }

func (r *policyRig) patch(patch string) {
	r.T.Helper()
	mergePatch(r.Cluster, r.workload, patch)
	r.rest()
}

func (r *policyRig) setImage(image string) {
	r.T.Helper()
	edit := func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Image = image }
	if set := simtest.Get[*appsv1.StatefulSet](r.Cluster, "db"); set != nil {
		simtest.Update(r.Cluster, set, func(s *appsv1.StatefulSet) { edit(&s.Spec.Template) })
	} else {
		simtest.Update(r.Cluster, r.workload, func(w client.Object) { r.Must(kinds.EditTemplate(w, edit)) })
	}
	r.rest()
}

// listPlugins sets the workload's own plugins.
func (r *policyRig) listPlugins(list string) {
	r.T.Helper()
	r.rig.listPlugins("null")
	r.rig.listPlugins(list)
	r.rest()
}

func (r *policyRig) ask(verb v1alpha1.RolloutVerb) {
	r.T.Helper()
	r.patch(fmt.Sprintf(`{metadata: {annotations: {%s: '{"id": %q, "verb": %q, "force": true}'}}}`,
		v1alpha1.AnnotationRolloutRequest, r.Now().String(), verb))
}

func (r *policyRig) scale(replicas int) { r.patch(fmt.Sprintf(`{spec: {replicas: %d}}`, replicas)) }

// deletePods deletes up to so many pods of an image.
func (r *policyRig) deletePods(image string, count int) {
	r.T.Helper()
	for _, pod := range simtest.List[*corev1.Pod](r.Cluster) {
		if pod.Spec.Containers[0].Image == image && count > 0 {
			count--
			r.Must(r.Client.Delete(context.Background(), pod.DeepCopy()))
		}
	}
	r.rest()
}

func (r *policyRig) setSubsets(list string) { r.patch(`{spec: {topology: {subsets: [` + list + `]}}}`) }

// subsets returns the workloads of a UnitedDeployment's subsets.
func (r *policyRig) subsets() []client.Object {
	all := slices.Concat(
		asObjects(simtest.List[*v1alpha1.StatefulSet](r.Cluster)),
		asObjects(simtest.List[*v1alpha1.CloneSet](r.Cluster)),
		asObjects(simtest.List[*appsv1.StatefulSet](r.Cluster)),
		asObjects(simtest.List[*appsv1.Deployment](r.Cluster)))
	return slices.DeleteFunc(all, func(o client.Object) bool { return !metav1.IsControlledBy(o, r.workload) })
}

func asObjects[O client.Object](typed []O) (objects []client.Object) {
	for _, object := range typed {
		objects = append(objects, object)
	}
	return objects
}

func (r *policyRig) deleteSubsets() {
	r.T.Helper()
	for _, subset := range r.subsets() {
		r.Must(r.Client.Delete(context.Background(), apiserver.DeepCopy(subset)))
	}
	r.rest()
}

func (r *policyRig) status() *v1alpha1.WorkloadStatus {
	return kinds.Of(r.Store.Latest(r.workload)).Status
}

// runs checks how many pods have each image, and that all are ready.
func (r *policyRig) runs(want string) {
	r.T.Helper()
	images := map[string]int{}
	for _, pod := range simtest.List[*corev1.Pod](r.Cluster) {
		image := pod.Spec.Containers[0].Image
		if !pods.IsReady(pod) {
			image += " unready"
		}
		images[image]++
	}
	if got := fmt.Sprint(images); got != "map["+want+"]" {
		r.T.Fatalf("the pods run %s, want %s; the rollout is %+v", got, want, r.status().Rollout)
	}
}

// holds checks that the rollout holds, and that its reason has a text.
func (r *policyRig) holds(text string) {
	r.T.Helper()
	if is := r.status().Rollout; is.Phase != v1alpha1.RolloutHolding || !strings.Contains(is.Reason, text) {
		r.T.Fatalf("the rollout is %+v, want it to hold for %q", is, text)
	}
}

func (r *policyRig) completes(want string) {
	r.T.Helper()
	r.runs(want)
	r.Equal("the phase", r.status().Rollout.Phase, v1alpha1.RolloutComplete)
}
