package rolloutgroup

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// A group has two limits, which its rollout and node drains share:
//
//  1. No set may have more than maxUnavailable members without an available pod.
//  2. No more than maxUnavailableSets sets may be down, which means that they have any such member.
//
// Taking a pod that is not ready is free, as that member is counted already.

// share is one set's part of the budget.
type share struct {
	set                         *statefulSet
	maxUnavailable, unavailable int
	// taken counts the ready pods that this plan takes, and those that hold a unit for an action.
	taken int
}

func (sh *share) left() int { return max(sh.maxUnavailable-sh.unavailable-sh.taken, 0) }

func (sh *share) isDown() bool { return sh.unavailable+sh.taken > 0 }

// setsLeft returns how many more sets may go down. It is negative if too many are down.
func (p *planner) setsLeft() int {
	left := int(ptr.Deref(p.group.Spec.MaxUnavailableSets, 1))
	for _, sh := range p.shares {
		if sh.isDown() {
			left--
		}
	}
	return left
}

// mayLosePod reports whether both limits let a set lose a ready pod. While too many sets are down, none may.
func (p *planner) mayLosePod(sh *share, setsLeft int) bool {
	return sh.left() > 0 && (setsLeft > 0 || (setsLeft == 0 && sh.isDown()))
}

// remainingBudget returns the most ready pods that could be taken now, from the sets that suit that best.
func (p *planner) remainingBudget() (budget int) {
	setsLeft := p.setsLeft()
	var ofWholeSets []int
	for _, sh := range p.shares {
		switch {
		case !p.mayLosePod(sh, setsLeft):
		case sh.isDown():
			budget += sh.left()
		default:
			ofWholeSets = append(ofWholeSets, sh.left())
		}
	}
	slices.Sort(ofWholeSets)
	for _, left := range ofWholeSets[max(len(ofWholeSets)-max(setsLeft, 0), 0):] {
		budget += left
	}
	return budget
}

// describeMembers returns what the strategies need to know about the members.
func (p *planner) describeMembers() strategy.Step {
	step := strategy.Step{Budget: p.remainingBudget(), Usage: &strategy.BudgetUsage{}}
	for _, m := range p.members {
		if m.bystander {
			step.Bystanders = append(step.Bystanders, m.item)
		} else {
			step.Items = append(step.Items, m.item)
		}
	}
	for _, sh := range p.shares {
		step.Usage.Spent += sh.unavailable
		step.Usage.MaxUnavailable = max(step.Usage.MaxUnavailable, sh.maxUnavailable)
	}
	if step.Budget > 0 {
		step.Usage.MaxUnavailable = step.Usage.Spent + step.Budget
	}
	// An abort only stops the rollout, because Kubernetes would recreate a pod from the same template.
	step.Facts = rollout.Facts{Empty: len(step.Items) == 0, NoWayBack: true, Delay: p.findPodWait()}
	gate := p.gate()
	gate.Disrupt = func(name string) *strategy.Obstacle { return p.budgets.Admit(p.byName[name].pod) }
	step.Admission, step.Shares, step.MayPrepare = gate, p, p.budgets.AdmitPreparation
	return step
}

// Exhausted implements strategy.Shares.
func (p *planner) Exhausted(name string) bool { return p.byName[name].left() == 0 }

// Spend implements strategy.Shares.
func (p *planner) Spend(name string, units int) { p.byName[name].taken += units }

// Blocked implements strategy.Shares.
func (p *planner) Blocked(name string) *strategy.Obstacle {
	own := p.byName[name].share
	if p.mayLosePod(own, p.setsLeft()) {
		return nil
	}
	other := p.shares[slices.IndexFunc(p.shares, func(sh *share) bool { return sh != own && sh.isDown() })]
	return &strategy.Obstacle{Cause: v1alpha1.CauseUpdating, Reason: fmt.Sprintf(
		"StatefulSet %s has an unavailable pod, and maxUnavailableSets is %d",
		other.set.Name, ptr.Deref(p.group.Spec.MaxUnavailableSets, 1))}
}

// describeDrain says what node drains may take.
func (p *planner) describeDrain(progress strategy.Progress) disruption.Drain {
	d := disruption.Drain{InService: func(*corev1.Pod) bool { return true }}
	if !p.budgets.Governs() {
		return d
	}
	// The rollout's pods go through the same PodDisruptionBudget, so they count once they are evicted.
	for _, sh := range p.shares {
		sh.taken = 0
	}
	d.Items = p.items()
	// An evicted pod returns on the newest template, so evicting an old pod is a step of the rollout. That step
	// needs the judges' room, and must be one that select would make now.
	selected := sets.New[string]()
	for i := range progress.Selected {
		selected.Insert(progress.Selected[i].Name)
	}
	room := 0
	if progress.Open {
		room = progress.Room
		for _, name := range progress.Approved {
			if !p.byName[name].item.Ready {
				room--
			}
		}
	}
	d.Budget, d.Shares = p.remainingBudget(), p
	d.Guarded = func(item *abi.Item) bool { return !item.Updated && (room <= 0 || !selected.Has(item.Name)) }
	d.Limit = func(names []string) ([]string, int) { return p.limitEvictions(names, room) }
	return d
}

// limitEvictions returns those of the named pods that may be evicted, and how many of them may go so that both
// limits hold whichever they are. No more old pods may go than there is room for.
func (p *planner) limitEvictions(names []string, room int) (kept []string, allowed int) {
	setsLeft := p.setsLeft()
	allowed = math.MaxInt
	wholeSets := map[*share]bool{}
	for _, name := range names {
		m := p.byName[name]
		if !p.mayLosePod(m.share, setsLeft) {
			continue
		}
		kept, allowed = append(kept, name), min(allowed, m.left())
		if !m.isDown() {
			wholeSets[m.share] = true
		}
		if !m.item.Updated {
			allowed = min(allowed, room)
		}
	}
	if len(wholeSets) > setsLeft {
		allowed = min(allowed, setsLeft)
	}
	return kept, allowed
}
