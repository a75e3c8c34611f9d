package cloneset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// maxCreates is the most pods that one reconcile creates.
const maxCreates = 500

// listVacancies lists the pods that the set lacks, and gives each a revision.
//
// If members are pinned, a vacancy gets the target only if status grants the target more pods than it has. So a
// lost pod of a canary comes back on the canary's revision, and a scale-up starts on the stable one. Otherwise
// only the partition keeps a vacancy from the target.
func (p *planner) listVacancies() {
	missing := max(p.replicas-len(p.Desired), 0)
	updated, old := p.countRevisions()
	toTarget := missing - max(p.oldToKeep()-old, 0)
	switch {
	case p.TargetBlocked:
		toTarget = 0
	case p.Pinned:
		toTarget = p.storedGrant() - updated
	}
	for i := range min(missing, maxCreates) {
		m := &member{Name: podName(p.set, fmt.Sprint("new-", i+1)), Assigned: p.Stable, Action: podset.Create}
		if i < toTarget || (!p.Pinned && p.TemplateOf(p.Stable) == nil) {
			m.Assigned = p.Target
		}
		p.vacancies = append(p.vacancies, m)
	}
	p.omitted, p.Budgets.Missing = missing-len(p.vacancies), missing
}

// storedGrant returns how many pods status allows on the target revision.
func (p *planner) storedGrant() int {
	if last := p.Stored.Last; last != nil && len(last.Members[p.Target]) == 1 {
		count, _ := strconv.Atoi(last.Members[p.Target][0]) // A number that cannot be read counts as none.
		return count
	}
	return 0
}

// updateDeletedPods applies to a set under OnDelete whose members a policy pins. It moves the pods that are about
// to be created to the target, as far as the policies and the partition permit.
func (p *planner) updateDeletedPods(progress *strategy.Progress) {
	if !p.OnDelete || !p.Pinned || p.TargetBlocked {
		return
	}
	_, old := p.countRevisions()
	old += podset.CountFunc(p.vacancies, func(m *member) bool { return m.Assigned != p.Target })
	update := func(member string, revision *string) {
		if permitted, _ := progress.Permits(member); permitted && *revision != p.Target && old > p.oldToKeep() {
			*revision = p.Target
			old--
		}
	}
	for _, m := range p.vacancies {
		update(m.Name, &m.Assigned)
	}
	for i := range p.unreplaced {
		update(p.unreplaced[i].predecessor, &p.unreplaced[i].revision)
	}
}

// limitVacancies applies the ruling to the vacancies. If the stable revision is gone, a pod can start only on the
// new revision, and that is a step of the rollout.
func (p *planner) limitVacancies(ruling rollout.Ruling, progress *strategy.Progress) {
	progress.Room -= p.newSurge
	for _, m := range p.vacancies {
		if ruling.Verdict == abi.VerdictAbort {
			m.Assigned = p.Stable
		}
		switch {
		case p.TemplateOf(m.Assigned) != nil:
		case !p.Strategies.Stopped() && !p.TargetBlocked && progress.ApproveCreate(m.Name):
			m.Assigned = p.Target
		default:
			m.Action = podset.Keep
		}
	}
	if slices.ContainsFunc(p.vacancies, func(m *member) bool { return m.Action == podset.Keep }) {
		p.Problems = append(p.Problems, fmt.Sprintf("pods cannot start on the stable revision because %s was deleted. "+
			"They start as the rollout reaches them; to continue, lift any pause or promote the rollout", p.Stable))
	}
}

// createRoom returns how many pods scaleStrategy.maxUnavailable allows to be created now. An old pod that is failing
// does not count, as the new pods may be its only fix.
func (p *planner) createRoom() int {
	unavailable := podset.CountFunc(p.Members, func(m *member) bool {
		return !counts(m) && !m.Surplus && (p.isUpdated(m) || !p.isLate(m))
	})
	return max(min(p.scaleMaxUnavailable-unavailable, maxCreates), 0)
}

// createsAreThrottled reports whether scaleStrategy.maxUnavailable keeps vacancies from being filled. No ready pod
// is taken then, as its successor would have to wait too.
func (p *planner) createsAreThrottled() bool { return len(p.vacancies) > p.createRoom() }

// rejectionPause is how long no pod is created after one that has failed at once, as when a kubelet rejects it.
const rejectionPause = 10 * time.Second

// isRejected reports whether a pod has finished within rejectionPause. It is kept until then, as the record of that.
func (p *planner) isRejected(m *member) bool {
	return m.Finished() && !p.Requeue.Due(m.Pod.CreationTimestamp.Add(rejectionPause), p.Now)
}

func (p *planner) findRejected() *member {
	if i := slices.IndexFunc(p.Surplus, p.isRejected); i >= 0 {
		return p.Surplus[i]
	}
	return nil
}

// describeThrottle says why a pod is not created now. Rejected may be nil.
func (p *planner) describeThrottle(rejected *member) string {
	switch {
	case rejected != nil:
		return fmt.Sprintf("no pod is created for %s, as pod %s has failed at once", rejectionPause, rejected.Name)
	case p.scaleMaxUnavailable == math.MaxInt:
		return ""
	}
	return fmt.Sprintf("scaleStrategy.maxUnavailable allows no further pod while %d are unavailable",
		p.scaleMaxUnavailable)
}

// planCreates plans the new pods, and adds those that are part of the rollout to granted.
func (p *planner) planCreates(granted *int) {
	room, names, rejected := p.createRoom(), p.newNamer(), p.findRejected()
	create := func(revision, predecessor string) bool {
		// A drain must not wait for pods that have nothing to do with it.
		isMove := predecessor != "" && !p.isMarked(p.byName[predecessor])
		if rejected != nil || (room <= 0 && !isMove) {
			p.createWait = cmp.Or(p.createWait, p.describeThrottle(rejected))
			return false
		}
		room--
		m := &member{Name: names.next(), Assigned: revision, Action: podset.Create}
		w := p.WritesOf(m)
		w.To = podset.WithAnnotation(w.To, annotationReplaces, predecessor)
		if !p.reusesClaims {
			w.NewClaims, w.LateClaims = nil, w.NewClaims // A claim that is left without a pod would be deleted.
		}
		p.Add(m, w)
		return true
	}

	// While a pod is terminating, a full quota says nothing about its successor.
	mayFallBack := len(p.Members) == len(p.Pods)
	awaited := min(len(names.awaited), max(len(p.vacancies)-len(names.reusable), 0))
	for i, m := range p.vacancies {
		if m.Assigned == p.Target {
			*granted++
		}
		switch {
		case m.Action != podset.Create:
		case i >= len(p.vacancies)-awaited:
			p.createWait = fmt.Sprintf("a new pod waits for the claims of pod %s, which is stopping", names.awaited[0])
		case mayFallBack:
			create(p.RevisionToCreate(m), "")
		default:
			create(m.Assigned, "")
		}
	}
	for _, next := range p.newSuccessors {
		create(next.revision, next.predecessor)
	}
	for range p.newSurge {
		if create(p.Target, "") {
			p.surge++
			*granted++
		}
	}
}

// namer hands out the names of new pods.
type namer struct {
	// reusable are the names of lost pods whose claims are free, and awaited those whose claims soon will be.
	reusable, awaited []string
	seed              string
	count             int
	isTaken           func(id string) (name string, taken bool)
}

func (p *planner) newNamer() *namer {
	// A creation that keeps failing keeps its name, so that its message in status stays the same.
	n := &namer{seed: fmt.Sprint(p.set.UID, cmp.Or(p.Failures.Create.Since, p.Now).UnixNano())}
	if len(p.vacancies)+len(p.newSuccessors)+p.newSurge == 0 {
		return n
	}
	used := sets.Set[string]{}
	for _, pod := range p.Pods {
		used.Insert(pod.Labels[v1alpha1.LabelInstanceID])
	}
	for _, claim := range p.Claims {
		used.Insert(claim.Labels[v1alpha1.LabelInstanceID])
	}
	n.isTaken = func(id string) (string, bool) {
		name := podName(p.set, id)
		taken := used.Has(id) || p.podsToDelete.Has(name)
		used.Insert(id)
		return name, taken
	}
	n.reusable, n.awaited = p.findFreeClaims()
	return n
}

func (n *namer) next() string {
	if len(n.reusable) > 0 {
		name := n.reusable[0]
		n.reusable = n.reusable[1:]
		return name
	}
	for {
		n.count++
		if name, taken := n.isTaken(newID(fmt.Sprint(n.seed, "/", n.count))); !taken {
			return name
		}
	}
}
