package takeover

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e/recording"
)

// hashes returns, for each pod, what OpenKruise's and Datadog's controllers know its revision by.
func (m *move) hashes() map[string][4]string {
	all := map[string][4]string{}
	for _, pod := range m.Pods() {
		all[pod.Name] = [4]string{
			pod.Labels[appsv1.ControllerRevisionHashLabelKey], pod.Labels[v1alpha1.LabelSubsetRevision],
			pod.Annotations[v1alpha1.AnnotationTemplateHash], pod.Annotations[v1alpha1.AnnotationNodeHash],
		}
	}
	return all
}

// orphanTacks deletes Tack's objects in the manual's order.
func orphanTacks(r *recording.Recording) {
	kinds := []string{"UnitedDeployment", "StatefulSet", "ExtendedDaemonSet", "ExtendedDaemonSetReplicaSet"}
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		r.Must(r.API.List(r.Context(), list, client.InNamespace(r.NS)))
		for i := range list.Items {
			r.OrphanOne(&list.Items[i])
		}
	}
}

func TestLeavingGivesBackThePodsAsTheOtherControllerMadeThem(t *testing.T) {
	t.Parallel()
	for _, name := range allRecordings {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, m := restoreToMove(t, name)
			defer m.wantNothingLost()()
			hashes := m.hashes()
			if name == "sts-claims" {
				m.Patch(m.old, "{spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}")
			}
			m.Must(m.run(m.API))
			orphanTacks(r)

			if after := m.hashes(); !maps.Equal(after, hashes) {
				t.Errorf("the hashes were\n%q\nand are\n%q", hashes, after)
			}
			for _, pod := range m.Pods() {
				owners := fmt.Sprint(pod.OwnerReferences)
				isTacks := strings.Contains(owners, v1alpha1.GroupVersion.Group)
				if !pods.IsReady(&pod) || len(pod.Finalizers) > 0 || isTacks {
					t.Errorf("%s has owners %s, finalizers %q and conditions %v",
						pod.Name, owners, pod.Finalizers, pod.Status.Conditions)
				}
			}
			for _, claim := range m.claims() {
				if len(claim.OwnerReferences) > 0 {
					t.Errorf("%s has owners %v", claim.Name, claim.OwnerReferences)
				}
			}

			backup, err := os.ReadFile(m.Backup)
			m.Must(err)
			for document := range strings.SplitSeq(string(backup), "\n---\n") {
				m.Create(document)
			}
			if err := m.API.Get(t.Context(), m.Key(m.old.GetName()), m.old); err != nil {
				t.Errorf("the backup lacks the workload: %v", err)
			}
		})
	}
}
