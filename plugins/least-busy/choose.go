package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// labelState shows whether a pod has been handed to a lifecycle hook.
const labelState = "lifecycle.apps.kruise.io/state"

// pod is a candidate that is ready, with its load.
type pod struct {
	*abi.Item
	load float64
}

// rank puts a pod whose hook has begun before the others. Tack asks again when the hook ends, and if the pod then
// lost its place to one with less load, hooks could start and be cancelled for ever.
func (p pod) rank() int {
	if state := p.Labels[labelState]; state == "PreparingDelete" || state == "PreparingUpdate" {
		return 0
	}
	return 1
}

// choose names the pods that are not ready, and then the others from the lowest load to the highest. Pods with
// the same load keep the order of the request. Under maxWait, it leaves out busy pods until they are overdue.
func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	g, err := newGauge(req.Items, s)
	if err != nil {
		return abi.SelectResponse{}, err
	}
	var broken []string
	var ready []pod
	for i := range req.Items {
		if item := &req.Items[i]; item.Candidate && item.Ready {
			ready = append(ready, pod{item, g.read(item)})
		} else if item.Candidate {
			broken = append(broken, item.Name)
		}
	}
	slices.SortStableFunc(ready, func(a, b pod) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.load, b.load))
	})

	removing := req.Purpose == abi.PurposeRemove
	if s.MaxWait.Duration == 0 || (req.Workload.Rollback && !removing) {
		resp := abi.SelectResponse{Names: append(broken, names(ready)...), State: wait{}.encode(req)}
		if len(ready) > 0 && !slices.ContainsFunc(ready, func(p pod) bool { return p.load != unknown }) {
			resp.Reason = "no pod's load is known: " + g.whyUnknown(ready[0].Item)
		}
		return resp, nil
	}

	w := recall(req)
	idle, overdue, busy := w.sortOut(ready, s.Idle)
	// An update's budget counts only ready pods, and a scale-down's counts all.
	lacking := req.Budget - len(idle) - len(overdue)
	if removing {
		lacking -= len(broken)
	}
	lacking = min(lacking, len(busy))

	var resp abi.SelectResponse
	if lacking > 0 {
		w.Since = cmp.Or(w.Since, req.Now)
		if end := w.Since.Add(s.MaxWait.Duration); req.Now.Before(end) {
			resp.Reason = describeWait(end, lacking, busy, g)
			resp.RequeueAfterSeconds = sdk.Seconds(min(end.Sub(req.Now), heartbeat))
		} else {
			overdue = append(overdue, busy[:lacking]...)
			w.Since, w.Overdue = time.Time{}, append(w.Overdue, names(busy[:lacking])...)
		}
	} else if req.Budget > 0 {
		w.Since = time.Time{}
	}
	if len(overdue) > 0 && resp.Reason == "" {
		resp.Reason = "too few pods became idle within maxWait, so the least busy go"
	}
	if removing {
		resp.Names = slices.Concat(broken, names(idle), names(overdue))
	} else {
		// Every old pod must go, and the overdue ones may have successors or hooks under way.
		resp.Names = slices.Concat(broken, names(overdue), names(idle))
	}
	resp.State = w.encode(req)
	return resp, nil
}

// describeWait names no load, so that status is not written for every sample.
func describeWait(end time.Time, lacking int, busy []pod, g gauge) string {
	awaited := "a pod"
	if lacking > 1 {
		awaited = fmt.Sprint(lacking, " pods")
	}
	reason := "waiting until " + end.UTC().Format(time.RFC3339) + " for " + awaited + " to become idle"
	if last := busy[len(busy)-1]; last.load == unknown {
		reason += "; " + g.whyUnknown(last.Item)
	}
	return reason
}

func names(pods []pod) []string {
	list := make([]string, len(pods))
	for i := range pods {
		list[i] = pods[i].Name
	}
	return list
}
