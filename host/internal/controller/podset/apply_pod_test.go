package podset

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func TestAnImageChangesOnlyOnAFreshViewOfTheContainers(t *testing.T) {
	cases := map[string]struct {
		// gate is as it was read, and present the container that the node has reported since.
		gate    corev1.ConditionStatus
		present string
		refused bool
	}{
		"any other report is no obstacle":    {corev1.ConditionTrue, "read", false},
		"a restart before the gate is shut":  {corev1.ConditionTrue, "next", true},
		"a restart during an earlier update": {corev1.ConditionFalse, "next", true},
	}
	for name, tc := range cases {
		store := apiserver.NewStore(time.Now, 0)
		api := apiserver.NewClient(store, "test", nil)
		from := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-0"},
			Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: "v1"}}}}
		if err := api.Create(t.Context(), from); err != nil {
			t.Fatal(err)
		}
		from.Status.Conditions = []corev1.PodCondition{{Type: inplace.Gate, Status: tc.gate}}
		from.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "db", ContainerID: "read"}}
		reported, to := from.DeepCopy(), from.DeepCopy()
		reported.Status.ContainerStatuses[0].ContainerID = tc.present
		store.Put("kubelet", reported)

		to.Status.Conditions[0].Status, to.Spec.Containers[0].Image = corev1.ConditionFalse, "v2"
		key := client.ObjectKeyFromObject(from)
		err := writePod(t.Context(), expect.NewTracker(api, api, clock.RealClock{}).For(key), from, to)
		image := apiserver.Get[*corev1.Pod](store, key).Spec.Containers[0].Image
		if apierrors.IsConflict(err) != tc.refused || (image == "v1") != tc.refused {
			t.Errorf("%s: the image is %s, and the error %v", name, image, err)
		}
	}
}
