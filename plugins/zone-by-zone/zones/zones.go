// Package zones is the decision of the zone-by-zone plugin. It stands apart
// from the plugin's main package so that the built-in plugin rules can use it, and
// benchmarks can run it behind other PDKs. It is not part of Tack's public API.
package zones

import (
	"encoding/json"
	"time"

	"tack.dev/tack/abi"
)

// Label is the node label that names a zone by default.
const Label = "topology.kubernetes.io/zone"

// Options are the plugin's settings.
type Options struct {
	// Soak is how long a finished zone must stay available before the next one starts.
	Soak time.Duration
	// ByGroup makes each set of a RolloutGroup a zone.
	ByGroup bool
	// NodeLabel names a zone unless ByGroup is set. Empty means Label.
	NodeLabel string
	// Custom, if set, replaces ByGroup and NodeLabel, and also applies to subsets.
	Custom *Grouping
}

// Grouping is a caller's own definition of a zone. Reasons call such a zone a group.
type Grouping struct {
	// Name returns a member's zone, or "" if it has none.
	Name func(*abi.Item) string
	// Compare orders the names, none of which is empty.
	Compare func(a, b string) int
	// HeldBack has the candidates that are to be treated as if they were none.
	HeldBack map[*abi.Item]bool
}

func (o *Options) isCandidate(item *abi.Item) bool {
	return item.Candidate && (o.Custom == nil || !o.Custom.HeldBack[item])
}

// newZone returns a zone that has no members yet.
func (o *Options) newZone(name string) *zone {
	return &zone{name: name, isSet: o.ByGroup, isCustom: o.Custom != nil}
}

// zoneOf returns a member's zone, which is empty on a node without the label. Known is false if the
// zone depends on a node, and the member has none.
func (o *Options) zoneOf(item *abi.Item) (name string, known bool) {
	switch {
	case o.Custom != nil:
		name = o.Custom.Name(item)
	case o.ByGroup:
		return item.Group, true
	case o.NodeLabel != "":
		name = item.NodeLabels[o.NodeLabel]
	default:
		name = item.NodeLabels[Label]
	}
	return name, name != "" || item.Node != ""
}

// Select selects the candidates of one zone. That zone is the first of these that has candidates:
//
//  1. during a rollback, a zone with candidates that are down;
//  2. the zone that the last answer was for;
//  3. a subset that its present revision has broken;
//  4. a zone whose update has started;
//  5. any zone, by name, or for subsets in listed order.
//
// Select waits while a replacement in another zone is not available. Before it starts a new zone,
// it also waits for replacements that have no node yet, and for the soak. It never waits for old
// pods that are down, because only replacing them can help.
func Select(req *abi.SelectRequest, o Options) abi.SelectResponse {
	d := decision{survey: newSurvey(req, &o), req: req, progress: recall(req)}
	turn := d.turn()
	if turn == nil {
		return abi.SelectResponse{}
	}
	// Without stored progress, as after a change of plugins, infer from the items whether the zone
	// is new.
	opening := !turn.started
	if d.progress != nil {
		opening = !d.current(turn)
	}

	if busy := d.busy(turn, opening); busy != nil {
		return d.wait(busy, turn)
	}
	if opening && o.Soak > 0 && !req.Workload.Rollback {
		if resp, soaking := d.soak(turn, o.Soak); soaking {
			return resp
		}
	}
	// In a RolloutGroup, a pod that is down holds up the other sets whatever the budget. A CloneSet's budget
	// includes its surge, so it is not 0 even if no ready pod can go.
	mayBeStuck := req.Budget == 0 || req.Workload.Kind == "RolloutGroup" || req.Workload.Kind == "CloneSet"
	if mayBeStuck && len(turn.down) == 0 {
		if resp, ok := d.unstick(turn); ok {
			return resp
		}
	}

	resp := abi.SelectResponse{Names: turn.candidates, Reason: d.verb() + turn.String()}
	if (opening || d.progress == nil || !d.progress.Finished.IsZero()) && !d.empty(turn.subset) {
		resp.State = d.remember(progress{Zone: &turn.name})
	}
	return resp
}

type decision struct {
	*survey
	req      *abi.SelectRequest
	progress *progress // nil if there is no record
}

func (d *decision) verb() string {
	if d.req.Workload.Rollback {
		return "rolling back "
	}
	return "updating "
}

// current reports whether the stored progress names z as the zone that was started last.
func (d *decision) current(z *zone) bool {
	return d.progress != nil && d.progress.Zone != nil && *d.progress.Zone == z.name
}

func (d *decision) turn() *zone {
	for _, claim := range []func(*zone) bool{
		func(z *zone) bool { return d.req.Workload.Rollback && len(z.down) > 0 },
		d.current,
		func(z *zone) bool { return len(z.down) > 0 && broken(z.subset) },
		func(z *zone) bool { return z.started },
		func(*zone) bool { return true },
	} {
		if z := d.find(func(z *zone) bool { return len(z.candidates) > 0 && claim(z) }); z != nil {
			return z
		}
	}
	return nil
}

// broken reports whether a subset is mostly down because its containers fail. A subset that is down
// for lack of nodes does not count, because updating it first would only hold up the rest.
func broken(subset *abi.Item) bool {
	if subset == nil {
		return false
	}
	return 2*subset.ReadyReplicas < subset.Replicas && (subset.Restarts > 0 || subset.WaitingReason != "")
}

// busy returns the zone that turn has to wait for, or nil.
func (d *decision) busy(turn *zone, opening bool) *zone {
	passed := false
	for _, z := range d.zones {
		passed = passed || z == turn
		// On a rollback, the zones that the rollout never reached count as
		// updated. Their troubles must not keep a bad revision running.
		behind := d.current(z) || d.progress == nil && !passed
		if z != turn && z.awaited() != "" && (behind || !d.req.Workload.Rollback) {
			return z
		}
	}
	if opening && d.unplaced.awaited() != "" {
		return &d.unplaced
	}
	return nil
}

func (d *decision) wait(busy, turn *zone) abi.SelectResponse {
	if d.req.Workload.Rollback && len(turn.down) > 0 {
		return abi.SelectResponse{Names: turn.down, Reason: "rolling back what is down in " + turn.String()}
	}
	// An ordinal may stay without a pod until a broken pod before it has been replaced.
	if (busy == &d.unplaced || busy.isSet) && busy.vacant != "" {
		if resp, ok := d.unstick(turn); ok {
			return resp
		}
	}
	awaited := busy.awaited()
	if busy.subset != nil {
		awaited = busy.String()
	} else if busy.name != "" && !busy.isSet {
		awaited += " in " + busy.String()
	}
	return abi.SelectResponse{Reason: "waiting for " + awaited + " to be available; next is " + turn.String()}
}

// unstick selects the old pods of one zone that are down, even if it is not that zone's turn,
// provided that no replacement is in progress. Such pods may use up the whole budget, and replacing
// them loses nothing.
func (d *decision) unstick(turn *zone) (abi.SelectResponse, bool) {
	if d.unplaced.moving != "" || d.find(func(z *zone) bool { return z.moving != "" }) != nil {
		return abi.SelectResponse{}, false
	}
	stuck := turn
	if len(turn.down) == 0 {
		stuck = d.find(func(z *zone) bool { return len(z.down) > 0 })
	}
	if stuck == nil {
		return abi.SelectResponse{}, false
	}
	reason := d.verb() + "what is down in " + stuck.String() + ", as it holds up the rest"
	return abi.SelectResponse{Names: stuck.down, Reason: reason}, true
}

// progress is the plugin's state. The items alone cannot say which zone is being updated, because a
// replacement may land in another zone, and a new node starts with the new revision.
type progress struct {
	Revision string `json:"revision,omitempty"`
	// Zone is the zone that was started last, if that is known.
	Zone *string `json:"zone,omitempty"`
	// Finished is when that zone became available. It is set once the zone is soaking.
	Finished time.Time `json:"finished,omitzero"`
}

// Tack snapshots a plugin after init. Decoding a state here makes encoding/json analyse the type
// once, instead of in every decision.
func init() { recall(&abi.SelectRequest{Common: abi.Common{State: []byte(`{"zone":""}`)}}) }

// recall returns the stored progress of this revision, or nil. Unreadable state counts as none.
func recall(req *abi.SelectRequest) *progress {
	var p *progress
	if len(req.State) == 0 || json.Unmarshal(req.State, &p) != nil {
		return nil
	}
	if p == nil || p.Revision != req.Workload.Revision {
		return nil
	}
	return p
}

func (d *decision) remember(p progress) json.RawMessage {
	p.Revision = d.req.Workload.Revision
	state, _ := json.Marshal(p) // fails only past the year 9999, and nil keeps the old state
	return state
}
