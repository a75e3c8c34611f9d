package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// Backup holds a namespace's objects as a tool such as Velero restores them:
// without UIDs or owners, and with each workload after the objects that it may
// own. Slice it to restore only a part.
type Backup []client.Object

// BackUp copies a namespace, except for terminating objects and finished pods.
func (c *Cluster) BackUp(namespace string) (backup Backup) {
	for _, stored := range c.Store.InNamespace(namespace) {
		object := apiserver.DeepCopy(stored)
		pod, isPod := object.(*corev1.Pod)
		if object.GetDeletionTimestamp() != nil || (isPod && !pods.IsActive(pod)) {
			continue
		}
		if isPod {
			pod.Spec.NodeName = ""
		}
		object.SetUID("")
		object.SetResourceVersion("")
		object.SetOwnerReferences(nil)
		object.SetCreationTimestamp(metav1.Time{})
		backup = append(backup, object)
	}
	slices.SortStableFunc(backup, func(a, b client.Object) int { return cmp.Compare(restoreOrder(a), restoreOrder(b)) })
	return backup
}

func restoreOrder(object client.Object) int {
	switch object.(type) {
	case *corev1.PersistentVolumeClaim:
		return 0
	case *corev1.Pod:
		return 1
	case *appsv1.Deployment, *appsv1.StatefulSet:
		return 3
	case *v1alpha1.UnitedDeployment:
		return 4
	}
	if kind, _ := kinds.Inspect(object); kind != nil && kind.RollsOut() {
		return 3
	}
	return 2
}

// WithoutPods returns the backup without its pods, which controllers then have
// to recreate.
func (b Backup) WithoutPods() Backup {
	return slices.DeleteFunc(slices.Clone(b), func(object client.Object) bool {
		_, pod := object.(*corev1.Pod)
		return pod
	})
}

// Wipe removes every object of a namespace at once and ignores finalizers, as
// if the cluster had been lost.
func (c *Cluster) Wipe(namespace string) {
	for _, stored := range slices.Backward(c.Store.InNamespace(namespace)) {
		object := apiserver.ShallowCopy(stored)
		object.SetFinalizers(nil)
		object.SetDeletionGracePeriodSeconds(nil)
		c.Store.DeleteWithin(kube.Backup, object, 0)
	}
}

// RestoreBackup creates the objects of a backup that do not exist. Status is
// not restored, so pods are scheduled and started again.
func (c *Cluster) RestoreBackup(ctx context.Context, backup Backup) error {
	var errs []error
	api := apiserver.NewClient(c.Store, kube.Backup, nil)
	for _, object := range backup {
		if err := api.Create(ctx, apiserver.DeepCopy(object)); !apierrors.IsAlreadyExists(err) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}
