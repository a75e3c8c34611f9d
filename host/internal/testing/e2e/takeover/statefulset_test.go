package takeover

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/statefulset"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e/recording"
)

// previewSet returns what a set's preview says, a line for each pod.
func previewSet(r *recording.Recording, manifest string) []string {
	r.Helper()
	set := &v1alpha1.StatefulSet{}
	r.Must(yaml.Unmarshal([]byte(manifest), set))
	set.Namespace = r.NS
	r.Must(r.API.Create(r.Context(), set, client.DryRunAll))
	restarts, err := statefulset.Preview(r.Context(), r.API, set)
	r.Must(err)
	var lines []string
	for _, restart := range restarts {
		lines = append(lines, strings.TrimSpace(restart.Pod+": "+restart.Reason+" "+restart.Held))
	}
	return lines
}

func TestEveryRecordedStatefulSetIsAdoptedWithNoRestart(t *testing.T) {
	t.Parallel()
	eachWay(t, recording.StatefulSets, func(r *recording.Recording, manifest string, keepRevisions bool) {
		before, hash := r.Identities(), r.Pods()[0].Labels[appsv1.ControllerRevisionHashLabelKey]
		if r.Orphan(); !keepRevisions {
			r.LoseRevisions()
		}
		manifest = r.Migrate(manifest)[0]
		if lines := previewSet(r, manifest); len(lines) > 0 {
			r.Errorf("the preview expects restarts: %q", lines)
		}
		awaitReady(r.Namespace, r.Create(manifest))
		wantSamePods(r.Namespace, before)
		for _, pod := range r.Pods() {
			if got := pod.Labels[appsv1.ControllerRevisionHashLabelKey]; got != hash {
				r.Errorf("the hash of %s went from %s to %s", pod.Name, hash, got)
			}
		}
	})
}

func TestARealDifferenceRollsWithinTheBudgetAndThePartition(t *testing.T) {
	t.Parallel()
	for _, keepRevisions := range []bool{true, false} {
		t.Run(fmt.Sprint("revisions=", keepRevisions), func(t *testing.T) {
			t.Parallel()
			r := recording.Restore(rig(t).Namespace(t), "sts-claims")
			if r.Orphan(); !keepRevisions {
				r.LoseRevisions()
			}
			before := r.Identities()
			manifest := strings.Replace(r.Migrate(r.Manifest)[0], "cpu: 100m", "cpu: 200m", 1) +
				"  updateStrategy: {rollingUpdate: {partition: 1}}\n"
			const reason = ": spec.containers[app].resources.requests.cpu differs"
			want := []string{r.Name + "-0" + reason + " the partition", r.Name + "-1" + reason, r.Name + "-2" + reason}
			if got := previewSet(r, manifest); !slices.Equal(got, want) {
				t.Errorf("the preview says %q, want %q", got, want)
			}

			finish := r.WatchPods(func(all []*corev1.Pod) error {
				down := func(pod *corev1.Pod) bool { return !pods.IsReady(pod) || pod.DeletionTimestamp != nil }
				if len(slices.DeleteFunc(all, down)) < 2 {
					return errors.New("two pods are down")
				}
				return nil
			})
			awaitReady(r.Namespace, r.Create(manifest))
			finish()
			if after := r.Identities(); after[0] != before[0] || after[1] == before[1] || after[2] == before[2] {
				t.Errorf("want only the last two replaced, but the pods were\n%q\nand are\n%q", before, after)
			}
		})
	}
}

func TestASetIsAdoptedUnderAFullQuotaAndALaterLimitRange(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]string{
		"quota": "{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: 3}}}",
		"limit range": `{apiVersion: v1, kind: LimitRange, metadata: {name: l},
			spec: {limits: [{type: Container, default: {cpu: 1}, defaultRequest: {cpu: 50m}}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := recording.Restore(rig(t).Namespace(t), "sts-claims")
			awaitCounted(r, r.Create(policy))
			before := r.Identities()
			r.Orphan()
			r.LoseRevisions()
			awaitReady(r.Namespace, r.Create(r.Migrate(r.Manifest)[0]))
			wantSamePods(r.Namespace, before)
		})
	}
}

func TestASetWithAnInvalidSpecAdoptsNothing(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "sts-claims")
	before := r.Identities()
	r.Orphan()
	set := r.Create(strings.Replace(r.Migrate(r.Manifest)[0], "{name: conf, mountPath", "{name: typo, mountPath", 1))
	awaitState(r.Namespace, set, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "typo")
	for _, write := range r.Writes() {
		if write.Resource != "statefulsets" && !write.DryRun {
			t.Errorf("the manager wrote %+v", write)
		}
	}
	for _, pod := range r.Pods() {
		if owner := metav1.GetControllerOf(&pod); owner != nil {
			t.Errorf("%s belongs to %s", pod.Name, owner.APIVersion)
		}
	}

	r.Patch(set, "[{op: add, path: /spec/template/spec/containers/0/volumeMounts/0/name, value: conf}]")
	awaitReady(r.Namespace, set)
	wantSamePods(r.Namespace, before)
}

func TestAFullQuotaLeavesADifferenceUndecided(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "sts-claims")
	quota := r.Create("{apiVersion: v1, kind: ResourceQuota, metadata: {name: tight}, spec: {hard: {pods: 3}}}")
	awaitCounted(r, quota)
	before := r.Identities()
	r.Orphan()
	r.LoseRevisions()

	// To Tack, the container that the template has lost could be one that a webhook injects.
	set := r.Create(strings.Replace(r.Migrate(r.Manifest)[0], "      - {name: side, image: 'side:1'}\n", "", 1))
	awaitState(r.Namespace, set, v1alpha1.ConditionReconciling, "", "ResourceQuota tight has no room")
	wantSamePods(r.Namespace, before)

	r.Patch(quota, "{spec: {hard: {pods: 4}}}")
	awaitReady(r.Namespace, set)
	for _, pod := range r.Pods() {
		if len(pod.Spec.Containers) != 1 {
			t.Errorf("%s still has the removed container", pod.Name)
		}
	}
}

func TestAHotFixedPodDoesNotVouchForTheOthers(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "sts-claims")
	for _, pod := range r.Pods()[1:] {
		r.Patch(&pod, "[{op: add, path: /spec/containers/0/image, value: 'app:fixed'}]")
	}
	r.Orphan()
	r.LoseRevisions()
	awaitReady(r.Namespace, r.Create(strings.Replace(r.Migrate(r.Manifest)[0], "app:1", "app:fixed", 1)))
	if image := r.Pods()[0].Spec.Containers[0].Image; image != "app:fixed" {
		t.Errorf("the first pod still runs %s", image)
	}
}

func TestARevisionOutsideANewSelectorDoesNotStopTheSet(t *testing.T) {
	t.Parallel()
	r := recording.Restore(rig(t).Namespace(t), "sts-claims")
	for _, pod := range r.Pods() {
		r.Patch(&pod, "{metadata: {labels: {tier: x}}}")
	}
	r.Orphan()
	manifest := strings.ReplaceAll(r.Migrate(r.Manifest)[0], "{app: sts-claims-git}", "{app: sts-claims-git, tier: x}")
	awaitReady(r.Namespace, r.Create(manifest))
}

// awaitCounted waits until a policy is in force. Only a quota takes time for that.
func awaitCounted(r *recording.Recording, policy client.Object) {
	r.Eventually(func() error {
		quota := &corev1.ResourceQuota{}
		err := r.API.Get(r.Context(), client.ObjectKeyFromObject(policy), quota)
		if err == nil && len(quota.Status.Used) == 0 {
			return errors.New("the quota has not counted yet")
		}
		return client.IgnoreNotFound(err)
	})
}
