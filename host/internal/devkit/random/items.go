package random

import (
	"fmt"
	"time"

	"tack.dev/tack/abi"
)

// stage is where a member is in a rollout.
type stage int

const (
	due stage = iota
	updated
	terminating
	// withheld is a member that a partition or an earlier plugin keeps back.
	withheld
	vacant
)

func (s *source) selectRequest(q question, d *chooser, members []*chooser) abi.Request {
	if example, ok := q.example.(*abi.SelectRequest); ok && q.hasPods() && q.takesPods() &&
		q.purpose != abi.PurposeRemove {
		q.actions = example.Actions
	}
	req := &abi.SelectRequest{Common: q.header, Purpose: q.purpose, Actions: q.actions}
	req.Items = s.items(q, members, true)
	req.Budget = len(req.Items)
	if q.hasPods() {
		req.Budget = (1 + d.upTo(req.Budget)) % (req.Budget + 1)
	}
	if q.purpose == abi.PurposeEvict || q.purpose == abi.PurposeRemove {
		req.Budget = max(req.Budget, 1)
	}
	return req
}

// items makes a workload's members, candidates first. The host never calls select without a
// candidate, so if selecting is true the first member is a candidate.
func (s *source) items(q question, members []*chooser, selecting bool) []abi.Item {
	count := len(members)
	if selecting {
		count = max(count, 1)
	}
	candidates, others := []abi.Item{}, []abi.Item{}
	replicas := map[string]int{}
	for i := range count {
		d := member(members, i)
		at := pick(d, due, updated, terminating, withheld, vacant, due, updated, updated)
		// Drains and scale-downs also take updated pods.
		takesAny := q.purpose == abi.PurposeEvict || q.purpose == abi.PurposeRemove
		if selecting && i == 0 && (!takesAny || at != updated) {
			at = due
		}
		if takesAny && q.header.Workload.Kind == cloneSet && at == vacant {
			at = withheld // A CloneSet that lacks pods neither moves nor removes any.
		}
		item := s.item(q.header, q.purpose, i, at, d)
		if q.header.Workload.Kind == rolloutGroup {
			joinSet(&item, replicas, d)
		}
		if q.purpose == abi.PurposeEvict {
			offerToDrains(&item, at, i)
		}
		if q.header.Workload.Kind == cloneSet {
			makeClone(&item, q.purpose, at, i, d)
		}
		if q.hasPods() {
			s.addReports(&item, q, i, d)
		}
		if item.Candidate {
			candidates = append(candidates, item)
		} else {
			others = append(others, item)
		}
	}
	return append(candidates, others...)
}

// joinSet makes an item the next member of one of a RolloutGroup's sets.
func joinSet(item *abi.Item, replicas map[string]int, d *chooser) {
	item.Group = pick(d, "web-a", "web-b", "web-c")
	item.Ordinal = replicas[item.Group]
	item.Name = fmt.Sprint(item.Group, "-", item.Ordinal)
	item.Terminating = item.Terminating || item.Created.IsZero()
	replicas[item.Group]++
}

// makeClone gives an item a CloneSet's kind of name, and applies that kind's rules for candidates.
func makeClone(item *abi.Item, purpose abi.Purpose, at stage, index int, d *chooser) {
	// As in a real set, the names are in no order. The factor is odd, so no two are equal.
	item.Name = fmt.Sprintf("web-%05x", (index+1)*0x9e377%0x100000)
	switch {
	case at == vacant:
		item.Name, item.Terminating = fmt.Sprint("web-new-", index+1), d.oneIn(2)
	case purpose == abi.PurposeRemove:
		item.Candidate, item.Terminating = at != withheld, false
	case purpose == abi.PurposeEvict:
		item.Draining = item.Draining || index == 0
		item.Candidate = item.Candidate && item.Draining
	}
}

// offerToDrains makes an item a candidate if it is available, which the first always is.
func offerToDrains(item *abi.Item, at stage, index int) {
	if index == 0 && !item.Available {
		item.Ready, item.Available, item.AvailableSince = true, true, item.Created
		item.Node, item.NodeNotReady, item.WaitingReason = "node-0", false, ""
	}
	item.Candidate = item.Available && at != withheld
}

func (s *source) item(header abi.Common, purpose abi.Purpose, index int, at stage, d *chooser) abi.Item {
	kind := header.Workload.Kind
	item := abi.Item{Candidate: at == due}
	switch kind {
	case statefulSet, rolloutGroup:
		item.Name, item.Ordinal = fmt.Sprint("web-", index), index
	case cloneSet: // See makeClone.
	case unitedDeployment:
		item.Name, item.Ordinal = fmt.Sprint("subset-", index), index
		item.Replicas = (1 + d.upTo(5)) % 6
	case recreateRequest:
		item.Name, item.Ordinal, item.Node = fmt.Sprint("container-", index), index, "node-0"
	default:
		item.Name = fmt.Sprint("node-", index)
		item.Node = item.Name
	}
	if purpose == abi.PurposeCreate && at == due {
		at = vacant
	} else if kind == recreateRequest && at == vacant {
		at = withheld
	}

	if at != vacant {
		s.addPod(&item, header, at, d)
	}
	if kind == unitedDeployment {
		countPods(&item, d)
		return item
	}
	// A pod that is not ready may have found no node yet.
	scheduled := kind == statefulSet || kind == rolloutGroup || kind == cloneSet
	if scheduled && at != vacant && (item.Ready || item.WaitingReason != "") {
		item.Node = fmt.Sprint("node-", index)
	}
	if kind == recreateRequest {
		return item // its containers share one pod and node
	}
	if item.Node != "" {
		item.NodeLabels, item.NodeAnnotations = s.nodeLabels.draw(d), s.nodeAnnotations.draw(d)
		item.Cordoned, item.NodeNotReady = d.oneIn(6), d.oneIn(3) && !item.Ready && !item.Candidate
		item.Draining = d.oneIn(4) || item.Cordoned
	}
	// Only a daemon loses nodes, and never during a rollback.
	if item.NodeNotReady && !scheduled && !header.Workload.Rollback && (at == updated || at == vacant) {
		item.NodeLost = d.oneIn(2)
	}
	return item
}

// addPod fills in what an item has from its pod, or from a subset's workload.
func (s *source) addPod(item *abi.Item, header abi.Common, at stage, d *chooser) {
	item.Updated, item.Terminating = at == updated, at == terminating
	started := header.Workload.RolloutStarted
	item.Created = started.Add(-pick(d, spans...))
	if item.Updated {
		started = started.Add(header.Now.Sub(started) * time.Duration(d.upTo(4)) / 4).Truncate(time.Second)
		if inPlace := d.oneIn(2); !inPlace && header.Workload.Kind != recreateRequest {
			item.Created = started
		}
	}
	if header.Workload.Kind != recreateRequest {
		item.Labels, item.Annotations = s.labels.draw(d), s.annotations.draw(d)
	}
	item.Ready = !d.oneIn(4) && !item.Terminating
	item.Available = !d.oneIn(5) && item.Ready
	if item.Available {
		item.AvailableSince = started.Add(header.Now.Sub(started) * time.Duration(d.upTo(2)) / 2).Truncate(time.Second)
	}
	if reason := pick(d, "", "ContainerCreating", "CrashLoopBackOff", "ImagePullBackOff"); !item.Ready {
		item.WaitingReason = reason
	}
	if item.Ready || item.WaitingReason == "CrashLoopBackOff" {
		item.Restarts = pick(d, 0, 0, 0, 0, 1, 2, 5, 100)
		item.RequestedRestarts = d.upTo(item.Restarts)
	}
}

// countPods gives a subset counts that fit its state.
func countPods(item *abi.Item, d *chooser) {
	if item.Created.IsZero() {
		return
	}
	item.ReadyReplicas = item.Replicas
	if !item.Ready {
		item.Replicas = max(item.Replicas, 1)
		item.ReadyReplicas = d.upTo(item.Replicas - 1)
	}
	if item.Updated {
		item.UpdatedReplicas = item.Replicas
		if !item.Available {
			item.UpdatedReplicas = d.upTo(item.Replicas)
		}
	}
	if item.Replicas == 0 {
		item.AvailableSince, item.Restarts, item.RequestedRestarts = time.Time{}, 0, 0
	}
}
