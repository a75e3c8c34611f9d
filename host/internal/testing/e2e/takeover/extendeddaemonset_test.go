package takeover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/extendeddaemonset"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/e2e/recording"
)

// previewDaemon takes an ExtendedDaemonSet and its settings, and returns a line for each pod.
func previewDaemon(r *recording.Recording, documents []string) ([]string, error) {
	r.Helper()
	dryRun := func(document string, object client.Object) {
		r.Must(yaml.Unmarshal([]byte(document), object))
		object.SetNamespace(r.NS)
		r.Must(r.API.Create(r.Context(), object, client.DryRunAll))
	}
	eds := &v1alpha1.ExtendedDaemonSet{}
	dryRun(documents[0], eds)
	var settings []*v1alpha1.ExtendedDaemonsetSetting
	for _, document := range documents[1:] {
		setting := &v1alpha1.ExtendedDaemonsetSetting{}
		dryRun(document, setting)
		settings = append(settings, setting)
	}
	restarts, err := extendeddaemonset.Preview(r.Context(), r.API, eds, settings)
	var lines []string
	for _, restart := range restarts {
		lines = append(lines, restart.Reason)
	}
	return lines, err
}

func wantDaemonPreview(r *recording.Recording, documents []string, want ...string) {
	r.Helper()
	got, err := previewDaemon(r, documents)
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		r.Errorf("the preview says %q with error %v, want %q", got, err, want)
	}
}

// createDaemon creates the settings, waits until the manager has seen them, and then creates and
// returns the ExtendedDaemonSet.
func createDaemon(r *recording.Recording, documents []string) client.Object {
	r.Helper()
	for _, document := range documents[1:] {
		name := r.Create(document).GetName()
		r.Eventually(func() error {
			setting := &v1alpha1.ExtendedDaemonsetSetting{}
			if r.Must(r.API.Get(r.Context(), r.Key(name), setting)); setting.Status.Status != v1alpha1.SettingValid {
				return fmt.Errorf("the setting's status is %+v", setting.Status)
			}
			return nil
		})
	}
	return r.Create(documents[0])
}

// awaitDaemonError waits until condition ReconcileError has that reason, or for "" is not True.
func awaitDaemonError(r *recording.Recording, reason, part string) {
	r.Helper()
	r.Eventually(func() error {
		eds := &v1alpha1.ExtendedDaemonSet{}
		r.Must(r.API.Get(r.Context(), r.Key(r.Name), eds))
		if reason == "" && !meta.IsStatusConditionTrue(eds.Status.Conditions, v1alpha1.ConditionReconcileError) {
			return nil
		}
		return e2e.Condition(eds.Status.Conditions, v1alpha1.ConditionReconcileError, reason, part)
	})
}

func awaitDaemonsPodTemplate(r *recording.Recording, eds client.Object) {
	r.Helper()
	r.Eventually(func() error {
		template := &corev1.PodTemplate{}
		if err := r.API.Get(r.Context(), r.Key(r.Name), template); err != nil || !metav1.IsControlledBy(template, eds) {
			return errors.Join(errors.New("the PodTemplate is not Tack's"), err)
		}
		return nil
	})
}

func datadogsHashes(r *recording.Recording) (hashes []string) {
	for _, pod := range r.Pods() {
		hashes = append(hashes,
			pod.Annotations[v1alpha1.AnnotationTemplateHash], pod.Annotations[v1alpha1.AnnotationNodeHash])
	}
	return hashes
}

// watchDaemonBudget fails the test if two of the three pods are down at once.
func watchDaemonBudget(r *recording.Recording) (finish func()) {
	return r.WatchPods(func(all []*corev1.Pod) error {
		down := func(pod *corev1.Pod) bool { return !pods.IsReady(pod) || pod.DeletionTimestamp != nil }
		if len(slices.DeleteFunc(all, down)) < 2 {
			return errors.New("two pods are down")
		}
		return nil
	})
}

func countKept(r *recording.Recording, before []string) int {
	return len(slices.DeleteFunc(r.Identities(), func(pod string) bool { return !slices.Contains(before, pod) }))
}

func TestEveryRecordedExtendedDaemonSetIsAdoptedWithNoRestart(t *testing.T) {
	t.Parallel()
	eachWay(t, recording.ExtendedDaemonSets, func(r *recording.Recording, manifest string, keepLeftovers bool) {
		before, hashes, documents := r.Identities(), datadogsHashes(r), r.Migrate(manifest)
		wantDaemonPreview(r, documents)
		if keepLeftovers {
			// The replica set is orphaned too late, and the PodTemplate stays.
			r.OrphanOne(r.Objects[0])
		} else {
			r.Orphan()
			template := &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: r.NS, Name: r.Name}}
			r.Must(r.API.Delete(r.Context(), template))
		}
		eds := createDaemon(r, documents)
		if keepLeftovers {
			awaitState(r.Namespace, eds, v1alpha1.ConditionStalled, v1alpha1.ReasonOwnedByDatadog, "--cascade=orphan")
			r.Orphan()
		}
		awaitReady(r.Namespace, eds)
		awaitDaemonsPodTemplate(r, eds)
		awaitDaemonError(r, "", "")
		wantSamePods(r.Namespace, before)
		if after := datadogsHashes(r); !slices.Equal(after, hashes) {
			r.Errorf("the hashes went from %q to %q", hashes, after)
		}
	})
}

func TestADaemonIsAdoptedWhenDatadogsObjectsAreDeletedInTheWrongOrder(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "eds-plain")
	before := r.Identities()
	eds := createDaemon(r, r.Migrate(r.Manifest))
	r.AwaitEvent(v1alpha1.ReasonOwnedByDatadog, r.Objects[1].GetName())
	wantSamePods(r.Namespace, before)

	r.OrphanOne(r.Objects[1])
	awaitReady(r.Namespace, eds)
	awaitDaemonError(r, v1alpha1.ReasonPodTemplateTaken, "Datadog's ExtendedDaemonSet")
	r.OrphanOne(r.Objects[0])
	r.Patch(eds, "metadata: {annotations: {reconcile: now}}")
	awaitDaemonsPodTemplate(r, eds)
	awaitDaemonError(r, "", "")
	wantSamePods(r.Namespace, before)
}

func TestADaemonThatReallyDiffersRollsWithinTheBudget(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "eds-setting")
	r.Orphan()
	before, documents := r.Identities(), r.Migrate(strings.Replace(r.Manifest, "side:1", "side:2", 1))
	const reason = `spec.containers[side].image changes from "side:1" to "side:2"`
	wantDaemonPreview(r, documents, reason, reason, reason)

	finish := watchDaemonBudget(r)
	awaitReady(r.Namespace, createDaemon(r, documents))
	if finish(); countKept(r, before) != 0 {
		t.Errorf("want all replaced, but the pods were\n%q\nand are\n%q", before, r.Identities())
	}
}

func TestThePreviewNamesDuplicatesAndPodsOnExcludedNodes(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "eds-plain")
	all := r.Pods()
	original := all[slices.IndexFunc(all, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "node-0000" })]
	twin := &corev1.Pod{Spec: original.Spec}
	twin.Namespace, twin.Name, twin.Labels, twin.Annotations = r.NS, "twin", original.Labels, original.Annotations
	r.Must(r.API.Create(t.Context(), twin))

	const selector = "  selector: {matchExpressions: " +
		"[{key: topology.kubernetes.io/zone, operator: NotIn, values: [zone-c]}]}\n"
	wantDaemonPreview(r, r.Migrate(r.Manifest+selector),
		"node node-0000 also has pod "+original.Name+", so it would be deleted",
		"node node-0002 is not eligible, so it would be deleted")
}

func TestASettingMayBeAppliedAfterItsDaemon(t *testing.T) {
	t.Parallel()
	for memory, wantKept := range map[string]int{"1Gi": 3, "2Gi": 1} {
		t.Run(memory, func(t *testing.T) {
			t.Parallel()
			r := recording.Restore(rig(t).Namespace(t), "eds-setting")
			r.Orphan()
			before, documents := r.Identities(), r.Migrate(strings.Replace(r.Manifest, "1Gi", memory, 1))
			wantDaemonPreview(r, documents[:1])
			eds := r.Create(documents[0])
			awaitReady(r.Namespace, eds)
			awaitDaemonError(r, v1alpha1.ReasonSettingMissing, "ExtendedDaemonsetSetting big")
			wantSamePods(r.Namespace, before)

			finish := watchDaemonBudget(r)
			setting := r.Create(documents[1])
			awaitDaemonError(r, "", "")
			awaitReady(r.Namespace, eds)
			if kept := countKept(r, before); kept != wantKept {
				t.Errorf("%d pods were kept, want %d", kept, wantKept)
			}

			before = r.Identities()
			r.Must(r.API.Delete(t.Context(), setting))
			r.Eventually(func() error {
				if kept := countKept(r, before); kept != 1 {
					return fmt.Errorf("%d pods are kept without the setting, want 1", kept)
				}
				return nil
			})
			finish()
		})
	}
}

func TestADaemonWithAnInvalidSpecAdoptsNothing(t *testing.T) {
	t.Parallel()
	for _, leftBy := range []string{"Datadog", "Tack"} {
		t.Run(leftBy, func(t *testing.T) {
			t.Parallel()
			r := recording.Restore(rig(t).Namespace(t), "eds-plain")
			before := r.Identities()
			remove := func(eds client.Object, policy metav1.DeletionPropagation) {
				r.Must(r.API.Delete(t.Context(), eds, client.PropagationPolicy(policy)))
				r.Eventually(func() error {
					err := r.API.Get(t.Context(), r.Key(r.Name), &v1alpha1.ExtendedDaemonSet{})
					if !apierrors.IsNotFound(err) {
						return errors.Join(errors.New("it is still there"), err)
					}
					return nil
				})
			}
			if r.Orphan(); leftBy == "Tack" {
				eds := createDaemon(r, r.Migrate(r.Manifest))
				awaitReady(r.Namespace, eds)
				remove(eds, metav1.DeletePropagationOrphan)
			}

			invalid := r.Migrate(strings.Replace(r.Manifest, "{name: conf, mountPath", "{name: typo, mountPath", 1))
			if _, err := previewDaemon(r, invalid); err == nil || !strings.Contains(err.Error(), "typo") {
				t.Errorf("the preview's error is %v", err)
			}
			eds := createDaemon(r, invalid)
			awaitState(r.Namespace, eds, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "typo")
			remove(eds, metav1.DeletePropagationForeground)
			wantSamePods(r.Namespace, before)

			awaitReady(r.Namespace, createDaemon(r, r.Migrate(r.Manifest)))
			wantSamePods(r.Namespace, before)
		})
	}
}

func TestADaemonBacksOffWhileSomethingKeepsDeletingItsPods(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "eds-plain")
	r.Orphan()
	eds := createDaemon(r, r.Migrate(r.Manifest))
	awaitReady(r.Namespace, eds)

	ctx, stop := context.WithCancel(t.Context())
	var deleter sync.WaitGroup
	defer deleter.Wait()
	defer stop()
	deleter.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			// A failure only leaves the pod to the next round.
			_ = r.API.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(r.NS),
				client.MatchingFields{"spec.nodeName": "node-0000"})
		}, 200*time.Millisecond)
	})
	r.AwaitEvent(v1alpha1.ReasonPodsKeepBeingDeleted, "named "+r.Name+" in any namespace")
	stop()
	deleter.Wait()
	awaitDaemonError(r, v1alpha1.ReasonPodsKeepBeingDeleted, "node node-0000")

	// Nothing but the requeue brings the pod back.
	r.Eventually(func() error {
		if got := len(r.Pods()); got != len(recording.Nodes) {
			return fmt.Errorf("there are %d pods", got)
		}
		return nil
	})
}
