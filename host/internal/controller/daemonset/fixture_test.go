package daemonset_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemonset"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

const (
	keyStrategy = v1alpha1.AnnotationUpdateStrategy
	keyBudget   = v1alpha1.AnnotationMaxUnavailable
	keyPlugins  = v1alpha1.AnnotationPlugins
)

// fixture runs the real reconciler on a simulated cluster. The test plays the DaemonSet controller and the
// kubelets, so that it can hold the pods in any state.
//
// The Fleet's objects are copies. A test edits them, and reconcile stores the edits and then refreshes them.
type fixture struct {
	*simtest.Cluster
	*daemonset.Fleet
	// hash is the hash that Kubernetes gives the present template. While it is empty, Kubernetes does not
	// see changes to the spec.
	hash string
}

// newFixture takes the letters of daemonset.NewFleet, and the DaemonSet's annotations as keys and values.
func newFixture(t simtest.T, letters string, annotations ...string) *fixture {
	return newFixtureOn(simtest.New(t, simtest.Options{}), letters, annotations...)
}

func newFixtureOn(cluster *simtest.Cluster, letters string, annotations ...string) *fixture {
	f := &fixture{Cluster: cluster, Fleet: daemonset.NewFleet(letters, cluster.Now()), hash: "new"}
	for pair := range slices.Chunk(annotations, 2) {
		f.DS.Annotations[pair[0]] = pair[1]
	}
	return f
}

// result is what one reconcile did.
type result struct {
	// deleted names the nodes whose pods were deleted.
	deleted []string
	// patched counts the pods whose conditions changed.
	patched int
	jobs    []*batchv1.Job
	events  []simtest.Event
	// requeueAfter is zero if there is no requeue.
	requeueAfter time.Duration
}

// idle reports whether the reconcile deleted and patched no pod, and created no Job.
func (r result) idle() bool { return len(r.deleted)+r.patched+len(r.jobs) == 0 }

// reconcile stores the test's edits, runs one reconcile and refreshes the copies.
func (f *fixture) reconcile() (r result) {
	f.T.Helper()
	f.storeEdits()
	f.Writes, f.Events = nil, nil
	f.Reconcile(f.DS)

	for _, write := range f.Writes {
		switch object := write.Object().(type) {
		case *corev1.Pod:
			if write.Old.GetDeletionTimestamp().Equal(object.DeletionTimestamp) && write.New != nil {
				r.patched++
			} else {
				r.deleted = append(r.deleted, object.Spec.NodeName)
			}
		case *batchv1.Job:
			if write.Old == nil {
				r.jobs = append(r.jobs, object)
			}
		}
	}
	r.events = f.Events
	if at := f.RequeueTime(f.DS); !at.IsZero() {
		r.requeueAfter = at.Sub(f.Now())
	}

	f.DS, f.Pods = simtest.Get[*appsv1.DaemonSet](f.Cluster, f.DS.Name).DeepCopy(), nil
	for _, pod := range apiserver.Owned[*corev1.Pod](f.Store, f.DS.UID) {
		f.Pods = append(f.Pods, pod.DeepCopy())
	}
	return r
}

func (f *fixture) storeEdits() {
	owner := []metav1.OwnerReference{*metav1.NewControllerRef(f.DS, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	if f.hash != "" {
		f.DS.Status.ObservedGeneration = f.DS.Generation
		revision := &appsv1.ControllerRevision{Revision: f.DS.Generation, ObjectMeta: metav1.ObjectMeta{
			Namespace: f.DS.Namespace, Name: f.DS.Name + "-" + f.hash, OwnerReferences: owner,
			Labels: map[string]string{"app": "agent", appsv1.DefaultDaemonSetUniqueLabelKey: f.hash},
		}}
		if f.Store.Latest(revision) == nil {
			data, err := json.Marshal(map[string]any{"spec": map[string]any{"template": f.DS.Spec.Template}})
			f.Must(err)
			revision.Data.Raw = data
			f.Store.Add(kube.ControllerManager, revision)
		}
	}
	f.Put(f.DS)
	for _, node := range f.Nodes {
		f.Put(node)
	}
	for _, pod := range f.Pods {
		pod.OwnerReferences = owner
		f.Put(pod)
	}
}

// expectDeletes reconciles once, and checks on which nodes that deletes the pod.
func (f *fixture) expectDeletes(want ...string) {
	f.T.Helper()
	if got := f.reconcile().deleted; !slices.Equal(got, want) {
		f.T.Fatalf("deletes %v, want %v; the rollout is %+v", got, want, f.storedStatus().Rollout)
	}
}

func (f *fixture) addPod(node, hash string, ready bool) { f.AddPod(node, hash, ready, f.Now()) }

// removePod lets a terminating pod go.
func (f *fixture) removePod(i int) {
	f.Remove(f.Pods[i])
	f.Pods = slices.Delete(f.Pods, i, i+1)
}

func (f *fixture) storedStatus() *v1alpha1.WorkloadStatus { return kinds.NativeStatus(f.DS) }

func (f *fixture) hasStatus() bool { return f.DS.Annotations[v1alpha1.AnnotationStatus] != "" }

func (f *fixture) request(id string, verb v1alpha1.RolloutVerb) {
	f.DS.Annotations[v1alpha1.AnnotationRolloutRequest] = fmt.Sprintf(`{"id":%q,"verb":%q}`, id, verb)
}

func hashOf(pod *corev1.Pod) string { return pod.Labels[appsv1.DefaultDaemonSetUniqueLabelKey] }
