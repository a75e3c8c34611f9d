package strategy

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// Surge describes the pods that a workload has, or may have, beyond its replicas.
//
// The judges see one item for each replica, so a successor takes the place of an old pod as soon as it exists,
// and uses up room. Which old pod goes for it stays open until the budget lets one go: select is then asked
// again, and sees them all.
type Surge struct {
	// Outgoing are as many old pods as have a successor already. Only select sees these items.
	Outgoing []abi.Item
	// Room is how many more successors may be created now.
	Room int
	// KeepsPod reports whether a member would be updated in place. Such a member uses the judges' room while
	// there is any, so that one successor can stand in for many pods in turn.
	KeepsPod func(member string) bool

	held bool
}

// hold keeps the outgoing pods from going, as that would take a paused rollout further.
func (s *Surge) hold() { s.held = true }

// places returns how many more pods may go without using the judges' room.
func (s *Surge) places() (count int) {
	for i := range s.Outgoing {
		if !s.held && !s.Outgoing[i].Terminating {
			count++
		}
	}
	return count
}

// settle decides which of the approved members need no successor, and how many successors to create for the
// members that the strategies want to go but that must wait.
func (s *Surge) settle(progress *Progress, choice Choice) {
	room, places := progress.Room, s.places()
	if places+s.Room == 0 {
		return
	}
	progress.Retired = sets.Set[string]{}
	for _, name := range progress.Approved {
		if places > 0 && (room <= 0 || !s.KeepsPod(name)) {
			progress.Retired.Insert(name)
			places--
		} else {
			room--
		}
	}
	switch choice.refusal.Cause {
	case v1alpha1.CauseDryRunFailed, v1alpha1.CauseDryRunRefused, v1alpha1.CauseQuota:
		// A successor would be refused for the same reason.
	default:
		waiting := len(choice.wanted()) - len(progress.Approved)
		progress.Surge = max(min(waiting-places, s.Room, room), 0)
	}
}
