package extendeddaemonset

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/follow"
)

// oldDaemonSet is what Tack last read of the DaemonSet that the old-daemonset annotation names.
type oldDaemonSet struct {
	name string
	read time.Time
	// uid is empty if the DaemonSet does not exist.
	uid      types.UID
	selector string
}

// oldDaemonSetAge is how long reconciles use an oldDaemonSet before one reads it again. It causes no requeue.
const oldDaemonSetAge = 10 * time.Second

// observeInherited returns the pods of the DaemonSet that is being taken over.
func (r *reconciler) observeInherited(ctx context.Context, s *snapshot, old *oldDaemonSet) ([]*corev1.Pod, error) {
	key, name := client.ObjectKeyFromObject(s.eds), s.eds.Annotations[v1alpha1.AnnotationOldDaemonSet]
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		*old = oldDaemonSet{}
	} else if name != old.name || s.now.Sub(old.read) >= oldDaemonSetAge {
		ds := &appsv1.DaemonSet{}
		err := r.Live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: name}, ds)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("read DaemonSet %s: %w", name, err)
		}
		*old = oldDaemonSet{name, s.now, ds.UID, metav1.FormatLabelSelector(ds.Spec.Selector)}
	}
	if old.uid == "" {
		r.inherited.Stop(key)
		return nil, nil
	}
	pods, err := r.inherited.List(ctx, key, follow.Scope{Labels: old.selector})
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return controllerOf(pod) != old.uid }), err
}
