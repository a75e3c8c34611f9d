package disruption

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/expect"
)

// Writes reports whether the plan has writes for Prepare or Finish to make.
func (b *Budgets) Writes() bool {
	d := &b.drains
	return d.stop || d.sweep || len(d.budgets)+len(d.unlabel)+len(d.label) > 0 ||
		slices.ContainsFunc(b.all, func(pdb *budget) bool { return len(pdb.reserve)+len(pdb.release) > 0 })
}

// Finish writes Tack's own budgets and labels. It adds or removes the workload's finalizer with setFinalizer.
//
// If the reconcile has spent a budget, Finish writes nothing. Its plan is then out of date, and the change
// causes another reconcile.
func (b *Budgets) Finish(
	ctx context.Context, w *expect.Writer, live client.Reader, setFinalizer func(present bool) error,
) error {
	d := &b.drains
	switch {
	case b.taken:
		return nil
	case d.stop:
		if err := Remove(ctx, w, live, b.Kind.Kind, b.Owner); err != nil || !b.hasFinalizer() {
			return err
		}
		return setFinalizer(false)
	case len(d.budgets)+len(d.label) > 0 && !b.hasFinalizer():
		if err := setFinalizer(true); err != nil {
			return err
		}
	}
	for _, change := range d.budgets {
		if err := change.apply(ctx, w); err != nil {
			return err
		}
	}
	var err error
	switch {
	case d.sweep:
		isMember := func(stray *corev1.Pod) bool {
			return slices.ContainsFunc(b.Pods, func(pod *corev1.Pod) bool { return pod.UID == stray.UID })
		}
		err = unlabelAll(ctx, w, live, b.Owner.GetNamespace(), b.id, isMember)
	case len(d.unlabel) > 0:
		err = setLabels(ctx, w, d.unlabel, nil)
	default:
		return setLabels(ctx, w, d.label, &b.id)
	}
	if err != nil {
		return err // A recount would queue the workload at once, and so defeat the back-off.
	}
	return b.recount(ctx, w)
}

// annotationRecount is changed only to make Kubernetes count a budget's pods again.
const annotationRecount = "apps.tack.dev/recount"

// recount has Kubernetes update the status of the free budget. When a pod's labels change, Kubernetes updates
// only the budget that the pod has joined, and not the one that it has left.
func (b *Budgets) recount(ctx context.Context, w *expect.Writer) error {
	free := b.find(b.freeName())
	if free == nil {
		return nil
	}
	next := free.DeepCopy()
	metav1.SetMetaDataAnnotation(&next.ObjectMeta, annotationRecount, free.ResourceVersion)
	if err := w.Patch(ctx, free.PodDisruptionBudget, next); err != nil {
		return fmt.Errorf("update PodDisruptionBudget %s: %w", free.Name, err)
	}
	return nil
}

func (c budgetChange) apply(ctx context.Context, w *expect.Writer) (err error) {
	verb, pdb := "update", c.to
	switch {
	case c.from == nil:
		verb, err = "create", w.Create(ctx, c.to)
	case c.to == nil:
		verb, pdb, err = "delete", c.from, w.Delete(ctx, c.from)
	case c.to.Spec.MinAvailable.IntValue() == closed:
		// Closing is always safe, and must not lose races with the budget's status.
		err = w.Patch(ctx, c.from, c.to)
	default:
		err = w.PatchUnchanged(ctx, c.from, c.to)
	}
	if err != nil {
		return fmt.Errorf("%s PodDisruptionBudget %s: %w", verb, pdb.Name, err)
	}
	return nil
}

// setLabels gives pods the label v1alpha1.LabelEvictable, or removes it if the value is nil.
func setLabels(ctx context.Context, w *expect.Writer, all []*corev1.Pod, value *string) error {
	for _, pod := range all {
		_, err := w.PatchPod(ctx, pod, "", map[string]any{
			"metadata": map[string]any{"uid": pod.UID, "labels": map[string]any{v1alpha1.LabelEvictable: value}},
		})
		if err != nil && !expect.IsGone(err) {
			return fmt.Errorf("set label %s of pod %s: %w", v1alpha1.LabelEvictable, pod.Name, err)
		}
	}
	return nil
}

// unlabelAll removes a workload's label from every pod that the API server has, except those to keep.
func unlabelAll(
	ctx context.Context, w *expect.Writer, live client.Reader, namespace, id string, keep func(*corev1.Pod) bool,
) error {
	list := &corev1.PodList{}
	err := live.List(ctx, list, client.InNamespace(namespace), client.MatchingLabels{v1alpha1.LabelEvictable: id})
	if err != nil {
		return fmt.Errorf("list the evictable pods: %w", err)
	}
	var all []*corev1.Pod
	for i := range list.Items {
		all = append(all, &list.Items[i])
	}
	return setLabels(ctx, w, slices.DeleteFunc(all, keep), nil)
}

// Remove deletes the budgets that Tack keeps for a workload, and takes the workload's label off all pods.
func Remove(ctx context.Context, w *expect.Writer, live client.Reader, kind string, owner metav1.Object) error {
	id, list := ID(kind, owner.GetName()), &policyv1.PodDisruptionBudgetList{}
	err := live.List(ctx, list, client.InNamespace(owner.GetNamespace()),
		client.MatchingLabels{v1alpha1.LabelDrainsOf: id})
	if err != nil {
		return fmt.Errorf("list Tack's PodDisruptionBudgets: %w", err)
	}
	for i := range list.Items {
		if err := (budgetChange{from: &list.Items[i]}).apply(ctx, w); err != nil {
			return err
		}
	}
	return unlabelAll(ctx, w, live, owner.GetNamespace(), id, func(*corev1.Pod) bool { return false })
}
