package e2e_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
)

// converse makes requests about a pod that nothing else touches, and returns what
// came of each.
func converse(ctx context.Context, api client.Client, namespace string) (answers []string) {
	fresh := func() *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "p"},
			Spec: corev1.PodSpec{
				SchedulerName: "nobody", Containers: []corev1.Container{{Name: "c", Image: "v1"}},
			},
		}
	}
	last := fresh()
	note := func(what string, err error) {
		pod := fresh()
		absent := apierrors.IsNotFound(api.Get(ctx, client.ObjectKeyFromObject(pod), pod))
		answers = append(answers, fmt.Sprintf("%s: error %q, absent %t, written %t, generation %d, "+
			"deleting %t, label %q, image %s, message %q",
			what, apierrors.ReasonForError(err), absent, pod.ResourceVersion != last.ResourceVersion, pod.Generation,
			pod.DeletionTimestamp != nil, pod.Labels["a"], pod.Spec.Containers[0].Image, pod.Status.Message))
		last = pod
	}
	strategic := func(patch string) client.Patch {
		return client.RawPatch(types.StrategicMergePatchType, []byte(patch))
	}

	note("patch nothing", api.Patch(ctx, fresh(), strategic(`{}`)))
	note("dry run", api.Create(ctx, fresh(), client.DryRunAll))
	note("create", api.Create(ctx, fresh()))
	first := last
	note("create again", api.Create(ctx, fresh()))
	note("dry run again", api.Create(ctx, fresh(), client.DryRunAll))
	for _, patch := range []string{
		`{"metadata": {"labels": {"a": "b"}}}`,
		`{"metadata": {"labels": {"a": "b"}}}`,
		`{"metadata": {"labels": {"a": "c"}, "uid": "another"}}`,
		`{"metadata": {"labels": {"a": "c"}, "resourceVersion": "` + first.ResourceVersion + `"}}`,
		`{"spec": {"containers": [{"name": "c", "image": "v2"}]}}`,
		`{"spec": {"containers": [{"name": "c", "args": ["x"]}]}}`,
		`{"status": {"message": "not through status"}}`,
		`{"metadata": {"finalizers": ["example.com/hold"]}}`,
	} {
		note("patch", api.Patch(ctx, fresh(), strategic(patch)))
	}
	note("stale update", api.Update(ctx, first.DeepCopy()))
	note("status", api.Status().Patch(ctx, fresh(),
		strategic(`{"status": {"message": "m"}, "spec": {"containers": [{"name": "c", "image": "v3"}]}}`)))
	note("another's status", api.Status().Patch(ctx, fresh(),
		strategic(`{"metadata": {"uid": "another"}, "status": {"message": "n"}}`)))
	note("delete another", api.Delete(ctx, fresh(), client.Preconditions{UID: new(types.UID("another"))}))
	note("delete", api.Delete(ctx, fresh()))
	note("delete again", api.Delete(ctx, fresh()))
	note("late finalizer", api.Patch(ctx, fresh(), strategic(`{"metadata": {"finalizers": ["example.com/late"]}}`)))
	note("release", api.Patch(ctx, fresh(), strategic(`{"metadata": {"finalizers": null}}`)))
	note("delete nothing", api.Delete(ctx, fresh()))
	return answers
}

func TestTheSimulatedAPIServerAnswersAsTheRealOne(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	simulated := apiserver.NewClient(apiserver.NewStore(time.Now, 0), "test", nil)
	if diff := cmp.Diff(converse(t.Context(), n.API, n.NS), converse(t.Context(), simulated, n.NS)); diff != "" {
		t.Errorf("-real +simulated:\n%s", diff)
	}
}
