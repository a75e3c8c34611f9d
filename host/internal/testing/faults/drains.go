package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// labelTier is on all of the workload's pods, and on no foreign pod.
const labelTier = "example.com/tier"

// drainState is the part of a history that is about PodDisruptionBudgets and evictions.
type drainState struct {
	// hasBudgets says that the history draws those at all.
	hasBudgets bool
	// evictionsLeft limits the bare evictions that succeed, so that the rollout gets its turn.
	evictionsLeft int
	// drainsStopped says that the administrator has given up on the drains.
	drainsStopped bool
	// resynced says that the user's budget has had its periodic update.
	resynced bool
}

func isTacks(pdb *policyv1.PodDisruptionBudget) bool { return pdb.Labels[v1alpha1.LabelDrainsOf] != "" }

func usersBudgets(store *apiserver.Store) []*policyv1.PodDisruptionBudget {
	return slices.DeleteFunc(apiserver.List[*policyv1.PodDisruptionBudget](store), isTacks)
}

// policyOf returns a workload's disruption policy, wherever its kind keeps that.
func policyOf(workload client.Object) (policy v1alpha1.DisruptionPolicy) {
	switch o := workload.(type) {
	case *v1alpha1.RolloutGroup:
		return o.Spec.DisruptionPolicy
	case *v1alpha1.CloneSet:
		return o.Spec.DisruptionPolicy
	case *v1alpha1.ExtendedDaemonSet:
		policy.PodDisruptionBudgets = o.Spec.DisruptionPolicy.PodDisruptionBudgets
	case *v1alpha1.StatefulSet, *v1alpha1.UnitedDeployment:
		if spec := setSpecOf(o); spec != nil {
			return spec.DisruptionPolicy
		}
	default:
		policy.PodDisruptionBudgets = v1alpha1.BudgetPolicy(o.GetAnnotations()[v1alpha1.AnnotationPodDisruptionBudgets])
	}
	return policy
}

func setPolicy(workload client.Object, policy v1alpha1.DisruptionPolicy) {
	switch o := workload.(type) {
	case *v1alpha1.RolloutGroup:
		o.Spec.DisruptionPolicy = policy
	case *v1alpha1.CloneSet:
		o.Spec.DisruptionPolicy = policy
	case *v1alpha1.ExtendedDaemonSet:
		o.Spec.DisruptionPolicy.PodDisruptionBudgets = policy.PodDisruptionBudgets
	case *v1alpha1.StatefulSet, *v1alpha1.UnitedDeployment:
		setSpecOf(o).DisruptionPolicy = policy
	default:
		annotate(o, v1alpha1.AnnotationPodDisruptionBudgets, string(policy.PodDisruptionBudgets))
	}
}

func governs(workload client.Object) bool { return policyOf(workload).Drains == v1alpha1.DrainsGovern }

func canGovern(workload client.Object) bool {
	_, isSet := workload.(*v1alpha1.StatefulSet)
	_, isClones := workload.(*v1alpha1.CloneSet)
	return isSet || isClones || isGroup(workload)
}

// drawBudgets decides whether the history has budgets and evictions, and sets up the first ones.
func (r *run) drawBudgets() {
	_, isUnited := r.workload.(*v1alpha1.UnitedDeployment)
	if r.IntN(4) >= r.fixture.budgetQuarters || (isUnited && setSpecOf(r.workload) == nil) {
		return
	}
	r.hasBudgets, r.evictionsLeft = true, r.IntN(6)
	if canGovern(r.workload) && !r.oneIn(3) {
		setPolicy(r.workload, v1alpha1.DisruptionPolicy{Drains: v1alpha1.DrainsGovern})
	} else {
		r.addBudget()
	}
	// An eviction is most telling just after a budget has opened.
	r.Store.Subscribe(func(change apiserver.Change) {
		pdb, ok := change.New.(*policyv1.PodDisruptionBudget)
		if ok && pdb.Status.DisruptionsAllowed > 0 && r.injecting && r.oneIn(3) {
			r.whileInjecting(r.upTo(pick(r.rng, 0, time.Second, 5*time.Second)), r.evictSome)
		}
	})
}

// addBudget adds a PodDisruptionBudget of the user's. It may be impossible, or overlap another.
func (r *run) addBudget() {
	pdb := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("budget-", r.next())},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: newSelector()},
	}
	switch selected := pdb.Spec.Selector.MatchLabels; {
	case r.oneIn(8):
		// The budget also selects a foreign pod, whose controller has no scale.
	case isGroup(r.workload) && r.oneIn(3):
		selected[labelSet] = setNames[0]
	default:
		selected[labelTier] = name
	}
	if r.oneIn(2) {
		pdb.Spec.MinAvailable = new(intstr.Parse(pick(r.rng, "1", "2", "2", "3", "50%", "100%")))
	} else {
		pdb.Spec.MaxUnavailable = new(intstr.Parse(pick(r.rng, "1", "1", "1", "2", "30%", "0")))
	}
	r.journal.note("user: adds %s", pdb.Name)
	must(r.Client.Create(background, pdb))
}

func (r *run) removeBudget(pdb *policyv1.PodDisruptionBudget) {
	r.journal.note("user: removes %s", pdb.Name)
	r.Store.Delete(simulation.User, pdb)
}

// editBudgets changes the budgets or the policy, or evicts pods.
func (r *run) editBudgets() {
	policy, budgets := policyOf(r.live()), usersBudgets(r.Store)
	switch choice := r.IntN(10); {
	case choice == 0:
		r.addBudget()
	case choice == 1 && len(budgets) > 0:
		r.removeBudget(pick(r.rng, budgets...))
	case choice == 2 && (canGovern(r.workload) || isDaemon(r.workload)):
		// A UnitedDeployment has the policy in its template, where an edit is a new revision.
		policy.PodDisruptionBudgets = pick(r.rng, v1alpha1.BudgetsHonor, v1alpha1.BudgetsIgnore)
		r.change("sets podDisruptionBudgets to "+string(policy.PodDisruptionBudgets), func(o client.Object) {
			setPolicy(o, policy)
		})
	case choice < 5 && canGovern(r.workload):
		policy.Drains = v1alpha1.DrainsGovern
		if governs(r.live()) {
			policy.Drains = v1alpha1.DrainsIgnore
		}
		r.change("sets drains to "+string(policy.Drains), func(o client.Object) { setPolicy(o, policy) })
	case choice < 9 && !isDaemon(r.workload):
		for range r.between(1, 2) {
			r.drain(pick(r.rng, apiserver.List[*corev1.Node](r.Store)...))
		}
	default:
		r.evictionsLeft++
		r.evictSome()
	}
}

// evictSome asks once for the eviction of each pod that has a budget, in a random order.
func (r *run) evictSome() {
	all := ownPods(r.Store)
	r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for _, pod := range all {
		if r.evictionsLeft > 0 && runs(pod) && len(r.Store.BudgetsOf(pod)) > 0 &&
			r.Evict(client.ObjectKeyFromObject(pod)) == nil {
			r.evictionsLeft--
		}
	}
}

// drain drains a node, after adding one in its zone for the pods to go to.
func (r *run) drain(node *corev1.Node) {
	if node.Spec.Unschedulable {
		return
	}
	r.addNodeIn(node.Labels[corev1.LabelTopologyZone], fmt.Sprint("node-", r.next()))
	r.journal.note("admin: drains %s", node.Name)
	drain := r.Drain(node.Name)
	var await func()
	await = func() {
		if len(drain.Left()) > 0 && drain.Err() == nil && !r.drainsStopped {
			// Like kubectl, a drain waits for ever if a budget is deleted during an eviction. So the
			// administrator runs it again now and then.
			if !r.injecting && r.oneIn(10) {
				drain.Stop()
				drain = r.Drain(node.Name)
			}
			r.After(3*time.Second, await)
			return
		}
		r.journal.note("admin: the drain of %s ends with %d pods left", node.Name, len(drain.Left()))
		drain.Stop()
		r.SetCordoned(node.Name, false)
	}
	r.After(time.Second, await)
}

// removeBudgetBlockers leaves at most one budget of the user's. That one may rightly block a drain for ever, so
// only the drains that meet no such budget go on.
func (r *run) removeBudgetBlockers() {
	for i, pdb := range usersBudgets(r.Store) {
		if i > 0 || (governs(r.workload) && r.oneIn(2)) {
			r.removeBudget(pdb)
		} else {
			r.drainsStopped = true
		}
	}
}

// unblockBudget does what a user must do about a budget that holds a rollout, and reports whether it did anything.
func (r *run) unblockBudget(rollout v1alpha1.Rollout, settled bool) bool {
	budgets := usersBudgets(r.Store)
	if len(budgets) == 0 || !strings.Contains(rollout.Reason, "allows no further disruption") {
		return false
	}
	// The budget may wait for pods that only the rollout can provide: those of a broken subset that a plugin has
	// put last, the broken ones outside a canary, or those that replace another DaemonSet's.
	needsRollout := func(pod *corev1.Pod) bool {
		return isInherited(pod) || ((subsetOf(pod) != "" || rollout.Canary) && !works(versionOf(&pod.Spec)))
	}
	switch {
	case slices.ContainsFunc(ownPods(r.Store), needsRollout):
		r.removeBudget(budgets[0])
	case settled && !r.resynced:
		// Kubernetes does not update a budget when only its pods' controller is scaled, until its next resync.
		r.journal.note("kube-controller-manager: resyncs %s", budgets[0].Name)
		r.Store.Put(simulation.User, new(*budgets[0]))
		r.resynced = true
	default:
		return false
	}
	return true
}
