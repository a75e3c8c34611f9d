package main

import (
	"encoding/json"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// Tack does not tell a plugin that a scale-down was called off, or that a rollout was held. So a wait notes the
// time at every heartbeat, and lapses if nobody has asked about it for a while. Otherwise the next scale-down
// would find its wait over before it began.
const (
	heartbeat = time.Minute
	lapse     = 5 * time.Minute
)

// maxOverdueBytes leaves room in the state for the times.
const maxOverdueBytes = abi.MaxStateBytes - 256

// wait is the plugin's state. Tack keeps one for updates and one for scale-downs.
type wait struct {
	// Since is when the running wait began, or zero. It belongs to no pod, as the least busy one keeps changing.
	Since time.Time `json:"since,omitzero"`
	// Asked is about when the plugin was last asked.
	Asked time.Time `json:"asked,omitzero"`
	// Overdue names the pods that were the least busy when a wait ended. They do not wait again.
	Overdue []string `json:"overdue,omitempty"`
}

// Tack snapshots a plugin after init, so this analyses the type once for all decisions.
func init() { recall(&abi.SelectRequest{Common: abi.Common{State: sdk.EncodeState(wait{})}}) }

// recall returns the stored wait, without the pods that have gone. Unreadable state counts as none.
func recall(req *abi.SelectRequest) wait {
	w, err := sdk.DecodeState[wait](req)
	removing, lapsed := req.Purpose == abi.PurposeRemove, req.Now.Sub(w.Asked) > lapse
	if err != nil || (lapsed && removing) {
		return wait{}
	}
	if lapsed {
		w.Since = time.Time{} // Overdue pods stay so, however long their successors take to start.
	}
	if len(w.Overdue) > 0 {
		left := make(map[string]bool, len(req.Items))
		for i := range req.Items {
			left[req.Items[i].Name] = removing || !req.Items[i].Updated
		}
		w.Overdue = slices.DeleteFunc(w.Overdue, func(name string) bool { return !left[name] })
	}
	return w
}

// sortOut divides pods into three lists, and keeps their order.
func (w wait) sortOut(pods []pod, idleLoad float64) (idle, overdue, busy []pod) {
	for _, p := range pods {
		switch {
		case slices.Contains(w.Overdue, p.Name):
			overdue = append(overdue, p)
		case p.load <= idleLoad:
			idle = append(idle, p)
		default:
			busy = append(busy, p)
		}
	}
	return idle, overdue, busy
}

// encode returns the answer's state. Overdue pods whose names do not fit wait again, unless they go at once.
func (w wait) encode(req *abi.SelectRequest) json.RawMessage {
	if w.Since.IsZero() && len(w.Overdue) == 0 {
		if len(req.State) == 0 {
			return nil
		}
		return sdk.EncodeState(nil)
	}
	if req.Now.Sub(w.Asked) >= heartbeat {
		w.Asked = req.Now
	}
	size := 0
	for i, name := range w.Overdue {
		if size += len(name) + len(`"",`); size > maxOverdueBytes {
			w.Overdue = w.Overdue[:i]
			break
		}
	}
	return sdk.EncodeState(w)
}
