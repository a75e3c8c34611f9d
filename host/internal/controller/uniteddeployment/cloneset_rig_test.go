package uniteddeployment_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

// clones is a UnitedDeployment of CloneSets on a simulated cluster in which every controller runs. Pods take 10 s
// to start, and those of image "bad" never become ready.
type clones struct {
	*fixture
	// fewestReady is the lowest number of ready pods since the last edit.
	fewestReady int
}

const claimTemplates = `volumeClaimTemplates: [{metadata: {name: data},
	spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`

// inClone returns a patch of the spec that sets fields of the CloneSets' spec.
func inClone(fields string) string { return "template: {cloneSetTemplate: {spec: {" + fields + "}}}" }

// templateWith returns the field "template" of a workload's spec.
func templateWith(image string) string {
	return "template: " + strings.Replace(podTemplate, "v1", image, 1)
}

// newClones starts six pods in subsets a and b, after merge patches of the spec.
func newClones(t *testing.T, patches ...string) *clones {
	t.Helper()
	t.Parallel()
	behavior := func(_ *corev1.Pod, c *corev1.Container) kube.Behavior {
		return kube.Behavior{StartUp: 10 * time.Second, ShutDown: 2 * time.Second, Unready: c.Image == "bad"}
	}
	options := simtest.Options{Options: simulation.Options{Options: kube.Options{Behavior: behavior}}}
	c := &clones{fixture: &fixture{Cluster: simtest.New(t, options), name: "web"}}
	c.AddNode("node", nil)
	c.Store.Subscribe(func(apiserver.Change) { c.fewestReady = min(c.fewestReady, c.countReady()) })
	c.Create(c.manifest(patches...), "{}")
	c.Advance(10 * time.Minute)
	return c
}

// manifest returns the UnitedDeployment, after merge patches of its spec.
func (c *clones) manifest(patches ...string) *v1alpha1.UnitedDeployment {
	ud := &v1alpha1.UnitedDeployment{}
	c.Decode(`{metadata: {name: web, namespace: `+simtest.Namespace+`}, spec: {replicas: 6,
		selector: {matchLabels: {app: web}}, topology: {subsets: [{name: a}, {name: b}]},
		`+inClone(templateWith("v1"))+`}}`, ud)
	c.merge(&ud.Spec, patches)
	return ud
}

func (c *clones) merge(spec *v1alpha1.UnitedDeploymentSpec, patches []string) {
	document, err := json.Marshal(spec)
	c.Must(err)
	for _, text := range patches {
		patch, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
		c.Must(err)
		document, err = jsonpatch.MergePatch(document, patch)
		c.Must(err)
	}
	*spec = v1alpha1.UnitedDeploymentSpec{}
	c.Must(json.Unmarshal(document, spec))
}

// patch applies merge patches of the spec in one edit.
func (c *clones) patch(patches ...string) {
	c.fewestReady = c.countReady()
	c.change(func(spec *v1alpha1.UnitedDeploymentSpec) { c.merge(spec, patches) })
}

func (c *clones) release(image string) { c.patch(inClone(templateWith(image))) }

func (c *clones) activePods() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(simtest.List[*corev1.Pod](c.Cluster)), func(pod *corev1.Pod) bool {
		return !pods.IsActive(pod)
	})
}

func (c *clones) countReady() int {
	return len(slices.DeleteFunc(c.activePods(), func(pod *corev1.Pod) bool { return !pods.IsReady(pod) }))
}

// identities returns the UIDs of the pods and claims.
func (c *clones) identities() (uids []types.UID) {
	for _, pod := range c.activePods() {
		uids = append(uids, pod.UID)
	}
	for _, claim := range simtest.List[*corev1.PersistentVolumeClaim](c.Cluster) {
		uids = append(uids, claim.UID)
	}
	return uids
}

func (c *clones) set(subset string) *v1alpha1.CloneSet {
	all := simtest.List[*v1alpha1.CloneSet](c.Cluster)
	return all[slices.IndexFunc(all, func(set *v1alpha1.CloneSet) bool { return subsetOf(set) == subset })]
}

// expect lets ten minutes pass. It then checks how many pods each subset has of each image, as in
// "a/v1:3 b/v2:3", and the condition that sums up the status, as in "Ready/Available".
func (c *clones) expect(census, state, message string) {
	c.T.Helper()
	c.Advance(10 * time.Minute)
	counts := map[string]int{}
	for _, pod := range c.activePods() {
		counts[subsetOf(pod)+"/"+pod.Spec.Containers[0].Image]++
	}
	got := status.State(&c.ud().Status.WorkloadStatus)
	if fmt.Sprint(counts) != "map["+census+"]" || got.Type+"/"+got.Reason != state ||
		!strings.Contains(got.Message, message) {
		c.T.Fatalf("the pods are %v, and the state is %+v; want %s, and %s with %q",
			counts, got, census, state, message)
	}
}

func (c *clones) expectReady(census string) {
	c.T.Helper()
	c.expect(census, "Ready/Available", "")
}
