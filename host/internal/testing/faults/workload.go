package faults

import (
	"context"
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
)

const (
	namespace, name = "default", "web"
	// An image's tag begins with one of these.
	working, crashing, unready = "v", "crashing", "unready"
	// A daemon's image may also make nodes NotReady: all nodes or those of one
	// zone, at once or later.
	breaking, inOneZone, later = "breaking", "-east", "-later"
)

var (
	background  = context.Background()
	workloadKey = client.ObjectKey{Namespace: namespace, Name: name}
	zones       = []string{"east", "west"}
	// maxResize is the most CPU that a node lets a running container have.
	maxResize = resource.MustParse("1")
)

// kindFixture describes how histories create and edit one kind of workload.
type kindFixture struct {
	controllers []string
	// kinds are the kinds that the controllers watch, besides pods and nodes.
	kinds []string
	// nodes is the largest number of nodes that a cluster starts with.
	nodes int
	// budgetQuarters is how many in four histories have PodDisruptionBudgets and evictions.
	budgetQuarters int
	// hasActions says that the items are pods, which can have signals and actions.
	hasActions bool
	draw       func(*run) client.Object
	// opening is the first action once faults begin, and edit makes a random
	// edit that is specific to the kind.
	opening, edit func(*run)
}

var fixtures = []kindFixture{{
	controllers: []string{"ud", "asts", "clone"}, nodes: 2,
	kinds: []string{"UnitedDeployment", "StatefulSet", "Deployment", "CloneSet"},
	draw:  (*run).drawUnited, opening: (*run).rollOutAny, edit: (*run).editUnited, budgetQuarters: 2,
}, {
	controllers: []string{"asts"}, kinds: []string{"StatefulSet", "PersistentVolumeClaim", "ControllerRevision"},
	nodes: 3,
	draw:  (*run).drawSet, opening: (*run).rollOutAny, edit: (*run).editSet, budgetQuarters: 2, hasActions: true,
}, {
	controllers: []string{"eds"}, kinds: []string{"ExtendedDaemonSet", "ExtendedDaemonSetReplicaSet"}, nodes: 4,
	draw: (*run).drawExtended, opening: (*run).rollOutAny, edit: (*run).editExtended,
	budgetQuarters: 1, hasActions: true,
}, {
	controllers: []string{"ds"}, kinds: []string{"DaemonSet"}, nodes: 5,
	draw: (*run).drawDaemonSet, opening: (*run).rollOutAny, edit: (*run).editDaemonSet,
	budgetQuarters: 1, hasActions: true,
}, {
	controllers: []string{"crr", "asts"}, kinds: []string{"ContainerRecreateRequest"}, nodes: 1,
	draw: (*run).drawRestartable, opening: (*run).recreate, edit: (*run).editRequests,
}, {
	controllers: []string{"rg"}, kinds: []string{"RolloutGroup", "StatefulSet", "ControllerRevision"}, nodes: 3,
	draw: (*run).drawGroup, opening: (*run).rollOutAny, edit: (*run).editGroup, budgetQuarters: 3, hasActions: true,
}, {
	controllers: []string{"clone"}, kinds: []string{"CloneSet", "PersistentVolumeClaim", "ControllerRevision"},
	nodes: 3,
	draw:  (*run).drawClones, opening: (*run).rollOutAny, edit: (*run).editClones, budgetQuarters: 2, hasActions: true,
}}

func newSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func (r *run) drawTemplate() corev1.PodTemplateSpec {
	app := corev1.Container{Name: "app", Image: "app:" + working + "0", Resources: requesting("100m")}
	if r.oneIn(3) {
		app.ResizePolicy = []corev1.ContainerResizePolicy{
			{ResourceName: corev1.ResourceCPU, RestartPolicy: corev1.RestartContainer},
		}
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": name, labelTier: name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{app}},
	}
}

// drawDaemonTemplate sometimes tolerates every taint, as a network daemon does.
func (r *run) drawDaemonTemplate() corev1.PodTemplateSpec {
	template := r.drawTemplate()
	if r.oneIn(3) {
		r.journal.note("user: the daemon tolerates everything")
		template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	return template
}

// drawResources sometimes asks for more than maxResize.
func (r *run) drawResources() corev1.ResourceRequirements {
	return requesting(pick(r.rng, "200m", "300m", "2"))
}

func requesting(cpu string) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
}

func cpuOf(resources *corev1.ResourceRequirements) string { return resources.Requests.Cpu().String() }

// versionOf returns a string of all the fields that differ between the
// templates of a history.
func versionOf(spec *corev1.PodSpec) string {
	return versionWith(spec, cpuOf(&spec.Containers[0].Resources))
}

func versionWith(spec *corev1.PodSpec, cpu string) string {
	return strings.TrimPrefix(spec.Containers[0].Image, mirror) + spec.Containers[0].WorkingDir + "@" + cpu
}

func (r *run) drawBudget() *intstr.IntOrString {
	return new(intstr.Parse(pick(r.rng, "1", "1", "1", "2", "30%", "50%")))
}

// templateOf returns the pod template of a workload, or of the workload of a
// UnitedDeployment's subset.
func templateOf(object client.Object) *corev1.PodTemplateSpec {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	}
	return kinds.Of(object).Template
}

// templateOf returns a copy of the template that a workload was last given.
func (r *run) templateOf(workload client.Object) *corev1.PodTemplateSpec {
	if isGroup(r.workload) {
		return r.groupTemplate.DeepCopy()
	}
	return templateOf(workload).DeepCopy()
}

// statusOf returns nil for an object whose kind has no rollouts.
func statusOf(object client.Object) *v1alpha1.WorkloadStatus {
	if kind, parts := kinds.Inspect(object); kind != nil && kind.RollsOut() {
		return parts.Status
	}
	return nil
}

func rolloutOf(object client.Object) v1alpha1.Rollout {
	return ptr.Deref(statusOf(object).Rollout, v1alpha1.Rollout{})
}

// replicasOf returns nil for a daemon.
func replicasOf(object client.Object) *int32 {
	return ptr.Deref(kinds.Of(object).Replicas, nil)
}

func pluginsOf(object client.Object) (plugins []v1alpha1.PluginReference) {
	if inSpec := kinds.Of(object).Plugins; inSpec != nil {
		return *inSpec
	}
	if text, ok := object.GetAnnotations()[v1alpha1.AnnotationPlugins]; ok {
		must(json.Unmarshal([]byte(text), &plugins))
	}
	return plugins
}

func setPlugins(object client.Object, plugins []v1alpha1.PluginReference) {
	if inSpec := kinds.Of(object).Plugins; inSpec != nil {
		*inSpec = plugins
		return
	}
	data, err := json.Marshal(plugins)
	must(err)
	annotate(object, v1alpha1.AnnotationPlugins, string(data))
	if plugins == nil {
		delete(object.GetAnnotations(), v1alpha1.AnnotationPlugins)
	}
}
