package apiserver

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/pods"
)

// evictionReason is the reason of the condition DisruptionTarget on a pod that has been evicted.
const evictionReason = "EvictionByEvictionAPI"

var errTwoBudgets = &apierrors.StatusError{ErrStatus: metav1.Status{
	Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
	Message: "the pod has more than one PodDisruptionBudget, so it cannot be evicted",
}}

// Eviction is a request to evict a pod, for which the server has read the pod and chosen the budget. A real
// server does not repeat those steps when its write to the budget conflicts with another.
type Eviction struct {
	store   *Store
	actor   string
	pod     client.ObjectKey
	options client.DeleteOptions
	// budget names the budget that the eviction must spend, if any.
	budget string
}

// BeginEviction decides whether a pod may be evicted now. It writes nothing: see Eviction.Finish.
func (s *Store) BeginEviction(actor string, key client.ObjectKey, options client.DeleteOptions) (*Eviction, error) {
	pod := Get[*corev1.Pod](s, key)
	if pod == nil {
		return nil, apierrors.NewNotFound(podResource, key.Name)
	}
	e := &Eviction{store: s, actor: actor, pod: key, options: options}
	if !pods.IsActive(pod) || pod.Status.Phase == corev1.PodPending {
		return e, nil
	}
	switch covering := s.BudgetsOf(pod); {
	case len(covering) > 1:
		return nil, errTwoBudgets
	case len(covering) == 0, !pods.IsReady(pod) && sparesUnready(covering[0]):
		return e, nil
	default:
		e.budget = covering[0].Name
		return e, checkRoom(covering[0])
	}
}

// SpendsBudget reports whether Finish will write to a budget, and so could meet a conflict.
func (e *Eviction) SpendsBudget() bool { return e.budget != "" }

// Finish spends the budget if it still has room, and deletes whichever pod now has the name. As in Kubernetes,
// the budget is spent even if a precondition of the deletion then fails.
func (e *Eviction) Finish() error {
	if e.SpendsBudget() {
		if err := e.spend(); err != nil {
			return err
		}
	}
	pod := Get[*corev1.Pod](e.store, e.pod)
	if pod == nil {
		return apierrors.NewNotFound(podResource, e.pod.Name)
	}
	view, err := ViewOf(pod)
	if err != nil {
		return err
	}
	if pod.DeletionTimestamp == nil {
		pod = new(*pod)
		pod.Status.Conditions = append(slices.Clip(pod.Status.Conditions), corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: evictionReason,
			LastTransitionTime: e.store.stamp(),
		})
	}
	return e.store.delete(e.actor, view, pod, &e.options)
}

func (e *Eviction) spend() error {
	pdb := Get[*policyv1.PodDisruptionBudget](e.store, client.ObjectKey{Namespace: e.pod.Namespace, Name: e.budget})
	if pdb == nil {
		return apierrors.NewNotFound(policyv1.Resource("poddisruptionbudgets"), e.budget)
	}
	if err := checkRoom(pdb); err != nil || len(e.options.DryRun) > 0 {
		return err
	}
	next := *pdb
	next.Status.DisruptionsAllowed--
	next.Status.DisruptedPods = map[string]metav1.Time{}
	maps.Copy(next.Status.DisruptedPods, pdb.Status.DisruptedPods)
	next.Status.DisruptedPods[e.pod.Name] = e.store.stamp()
	SetDisruptionAllowed(&next.Status, nil, e.store.stamp())
	e.store.Put(apiServer, &next)
	return nil
}

// WasEvicted reports whether a pod was deleted by an eviction. It cannot tell for a pod that was removed at
// once, such as one without a node.
func WasEvicted(pod *corev1.Pod) bool {
	c := pods.Condition(pod, corev1.DisruptionTarget)
	return c != nil && c.Reason == evictionReason
}

// sparesUnready reports whether an unready pod can be evicted without spending the budget.
func sparesUnready(pdb *policyv1.PodDisruptionBudget) bool {
	return ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, policyv1.IfHealthyBudget) == policyv1.AlwaysAllow ||
		(pdb.Status.DesiredHealthy > 0 && pdb.Status.CurrentHealthy >= pdb.Status.DesiredHealthy)
}

// checkRoom returns a 429 unless the budget's status is current and allows a disruption.
func checkRoom(pdb *policyv1.PodDisruptionBudget) error {
	var why string
	switch status := &pdb.Status; {
	case status.ObservedGeneration < pdb.Generation:
		why = "has a status that is out of date"
	case status.DisruptionsAllowed <= 0:
		why = fmt.Sprintf("needs %d healthy pods and has %d", status.DesiredHealthy, status.CurrentHealthy)
	default:
		return nil
	}
	err := apierrors.NewTooManyRequests("PodDisruptionBudget "+pdb.Name+" "+why, 0)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: err.Error()}}
	return err
}

// BudgetsOf returns the PodDisruptionBudgets that select a pod.
func (s *Store) BudgetsOf(pod *corev1.Pod) []*policyv1.PodDisruptionBudget {
	return slices.DeleteFunc(List[*policyv1.PodDisruptionBudget](s), func(pdb *policyv1.PodDisruptionBudget) bool {
		return pdb.Namespace != pod.Namespace || !s.SelectorOf(pdb).Matches(labels.Set(pod.Labels))
	})
}

// SelectorOf returns the selector of a stored budget. An invalid one selects nothing.
func (s *Store) SelectorOf(pdb *policyv1.PodDisruptionBudget) labels.Selector {
	selector, known := s.selectors[pdb.Spec.Selector]
	if !known {
		var err error
		if selector, err = metav1.LabelSelectorAsSelector(pdb.Spec.Selector); err != nil {
			selector = labels.Nothing()
		}
		if s.selectors == nil {
			s.selectors = map[*metav1.LabelSelector]labels.Selector{}
		}
		s.selectors[pdb.Spec.Selector] = selector
	}
	return selector
}

// SetDisruptionAllowed brings a budget's condition in line with the rest of its status, or with the error that
// kept Kubernetes from computing the status. It copies the conditions first.
func SetDisruptionAllowed(status *policyv1.PodDisruptionBudgetStatus, failure error, now metav1.Time) {
	condition := metav1.Condition{
		Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse,
		Reason: policyv1.InsufficientPodsReason, ObservedGeneration: status.ObservedGeneration, LastTransitionTime: now,
	}
	switch {
	case failure != nil:
		condition.Reason, condition.Message = policyv1.SyncFailedReason, failure.Error()
	case status.DisruptionsAllowed > 0:
		condition.Status, condition.Reason = metav1.ConditionTrue, policyv1.SufficientPodsReason
	}
	status.Conditions = slices.Clone(status.Conditions)
	meta.SetStatusCondition(&status.Conditions, condition)
}

func (s *Store) stamp() metav1.Time { return metav1.NewTime(s.now().Truncate(time.Second)) }

// evict serves a client's request to create an eviction.
func (s *Store) evict(actor string, key client.ObjectKey, request *policyv1.Eviction, dryRun []string) error {
	if request.Name != key.Name {
		return apierrors.NewBadRequest("the eviction must have the name of its pod")
	}
	sent := ptr.Deref(request.DeleteOptions, metav1.DeleteOptions{})
	e, err := s.BeginEviction(actor, key, client.DeleteOptions{
		Preconditions: sent.Preconditions, GracePeriodSeconds: sent.GracePeriodSeconds, DryRun: dryRun,
	})
	if err != nil {
		return err
	}
	return e.Finish()
}
