package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/plugintest"
)

// database plays the host, the kubelets and a replicated database whose switchovers are unreliable.
type database struct {
	*rapid.T
	req    abi.SelectRequest
	leader int
	// lagging marks the followers that are not caught up, and void the members without valid samples.
	lagging, void []bool
	// action is the one preparation, if phase is set.
	action  abi.Action
	phase   abi.ActionPhase
	since   time.Time
	changes int
	// faults is how many more things may go wrong.
	faults int
}

func anyDatabase(t *rapid.T, purpose abi.Purpose) *database {
	size := rapid.IntRange(2, 5).Draw(t, "members")
	db := &database{
		T: t, leader: rapid.IntRange(0, size-1).Draw(t, "leader"), faults: rapid.IntRange(0, 6).Draw(t, "faults"),
		lagging: make([]bool, size), void: make([]bool, size),
	}
	db.req.Now, db.req.Purpose, db.req.Actions = time.Unix(1e9, 0), purpose, []string{actionSwitchover}
	for i := range size {
		db.req.Items = append(db.req.Items, abi.Item{
			Name: fmt.Sprint("db-", i), Group: fmt.Sprint("zone-", i%2), Created: db.req.Now,
			Ready: true, Available: true,
			Draining: purpose == abi.PurposeEvict && (i == db.leader || rapid.Bool().Draw(t, "draining")),
		})
	}
	return db
}

func (db *database) fault(what string) bool {
	if db.faults == 0 || rapid.IntRange(0, 2).Draw(db.T, what) > 0 {
		return false
	}
	db.faults--
	return true
}

func (db *database) index(name string) int {
	return slices.IndexFunc(db.req.Items, func(item abi.Item) bool { return item.Name == name })
}

func (db *database) disrupt() {
	for i := range db.void {
		db.void[i] = true
	}
}

func (db *database) setPhase(phase abi.ActionPhase) {
	db.phase, db.since = phase, db.req.Now
	db.disrupt()
}

// due reports whether a member's pod is still to be replaced.
func (db *database) due(item abi.Item) bool {
	if db.req.Purpose == abi.PurposeEvict {
		return item.Draining
	}
	return !item.Updated
}

func (db *database) ask() *abi.SelectResponse {
	sample := func(i int, value bool) abi.Signal {
		switch {
		case db.void[i]:
			return abi.Signal{Error: "void"}
		case !db.req.Items[i].Ready:
			return abi.Signal{Error: "refused", SampledAt: db.req.Now}
		case value:
			return abi.Signal{Value: new(1.0), SampledAt: db.req.Now}
		}
		return abi.Signal{Value: new(0.0), SampledAt: db.req.Now}
	}
	db.req.Budget = 2
	for i := range db.req.Items {
		item := &db.req.Items[i]
		item.Candidate, item.Actions = item.Available && (db.due(*item) || db.req.Purpose == abi.PurposeEvict), nil
		item.Signals = map[string]abi.Signal{
			signalLeader: sample(i, i == db.leader), signalCaughtUp: sample(i, i != db.leader && !db.lagging[i]),
		}
		if db.phase != "" && item.Name == db.action.Item {
			item.Actions = map[string]abi.ActionState{actionSwitchover: {Phase: db.phase, Since: db.since}}
		}
	}
	resp, err := plugin.Decide(&db.req)
	if err == nil {
		err = plugintest.Check(&db.req, resp)
	}
	if err != nil {
		db.Fatal(err)
	}
	if state := resp.Remarks().State; state != nil {
		db.req.State = state
	}
	return resp.(*abi.SelectResponse)
}

func (db *database) follow(resp *abi.SelectResponse) {
	switch asked := len(resp.Actions) > 0; {
	case db.phase == abi.ActionRunning:
		if !asked || resp.Actions[0] != db.action || len(resp.Names) > 0 {
			db.Fatalf("the answer is %+v while %+v runs", resp, db.action)
		}
	case asked && (db.phase != abi.ActionSucceeded || resp.Actions[0] != db.action):
		if db.phase == abi.ActionFailed && db.req.Now.Sub(db.since) < 30*time.Second {
			return // The host backs off.
		}
		db.action = resp.Actions[0]
		peer := db.index(db.action.Peer)
		if db.lagging[peer] || db.due(db.req.Items[peer]) || !db.req.Items[peer].Available {
			db.Fatalf("%+v is no fit peer", db.req.Items[peer])
		}
		db.setPhase(abi.ActionRunning)
	case !asked && db.phase != "" && !slices.Contains(resp.Names, db.action.Item):
		db.setPhase("")
	default:
		isDue := func(name string) bool { return db.due(db.req.Items[db.index(name)]) }
		if i := slices.IndexFunc(resp.Names, isDue); i >= 0 {
			db.replace(db.index(resp.Names[i]))
		}
	}
}

func (db *database) replace(i int) {
	if i == db.leader || db.void[i] || db.void[db.leader] {
		db.Fatalf("db-%d goes, with the leader db-%d and void samples %v", i, db.leader, db.void)
	}
	for other, item := range db.req.Items {
		if other != db.leader && !db.lagging[i] && (db.lagging[other] || db.void[other] || !item.Ready) {
			db.Fatalf("db-%d goes while db-%d is not known to be caught up", i, other)
		}
	}
	item := &db.req.Items[i]
	item.Updated, item.Draining, item.Ready, item.Available, db.lagging[i] = true, false, false, false, true
	if item.Name == db.action.Item {
		db.phase = ""
	}
	db.disrupt()
}

// pass lets ten seconds go by.
func (db *database) pass() {
	db.req.Now = db.req.Now.Add(10 * time.Second)
	for i := range db.req.Items {
		db.void[i] = db.void[i] && db.fault("slow sample")
		if item := &db.req.Items[i]; item.Ready {
			db.lagging[i] = db.lagging[i] && db.fault("slow replay")
		} else {
			item.Ready, item.Available = true, true
		}
	}
	if db.phase != abi.ActionRunning || db.fault("slow switchover") {
		return
	}
	if from := db.index(db.action.Item); from == db.leader && !db.fault("no effect") {
		db.leader, db.lagging[from] = db.index(db.action.Peer), db.fault("slow demotion")
		db.changes++
	}
	if db.fault("reported failure") {
		db.setPhase(abi.ActionFailed)
	} else {
		db.setPhase(abi.ActionSucceeded)
	}
}

func TestTheLeaderChangesExactlyOnce(t *testing.T) {
	for _, purpose := range []abi.Purpose{abi.PurposeUpdate, abi.PurposeEvict} {
		t.Run(string(purpose), rapid.MakeCheck(func(t *rapid.T) {
			db := anyDatabase(t, purpose)
			for step := 0; slices.ContainsFunc(db.req.Items, db.due); step++ {
				resp := db.ask()
				if step > 100 {
					t.Fatalf("stuck at %+v", resp)
				}
				db.follow(resp)
				db.pass()
			}
			if db.changes != 1 {
				t.Fatalf("the leader has changed %d times", db.changes)
			}
		}))
	}
}
