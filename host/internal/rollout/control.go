package rollout

import "tack.dev/tack/host/api/v1alpha1"

// Control is a setting on the workload that keeps Tack from replacing its pods. The value is also
// the cause that the rollout reports. The zero value means that no such setting is on.
type Control v1alpha1.RolloutCause

// The first three controls pause a rollout for as long as they are on. With the last two, users
// replace the pods themselves.
const (
	SpecPaused          = Control(v1alpha1.CauseSpecPaused)
	RollingUpdatePaused = Control(v1alpha1.CauseRollingUpdatePaused)
	Frozen              = Control(v1alpha1.CauseFrozen)
	OnDelete            = Control(v1alpha1.CauseOnDelete)
	OTA                 = Control(v1alpha1.CauseOTA)
)

var controls = map[Control]struct{ reason, remedy string }{
	SpecPaused:          {"the spec has paused: true", "set it to false"},
	RollingUpdatePaused: {"annotation " + v1alpha1.AnnotationRollingUpdatePaused + " is true", "remove it"},
	Frozen:              {"annotation " + v1alpha1.AnnotationRolloutFrozen + " is true", "use tack rollout unfreeze"},
	OnDelete:            {"the update strategy is OnDelete", "a pod is updated when someone deletes it"},
	OTA:                 {"under OTA each node's owner upgrades it", "see tack ota, or go back with tack rollout undo"},
}

func (c Control) pauses() bool { return c == SpecPaused || c == RollingUpdatePaused || c == Frozen }

func (c Control) manual() bool { return c == OnDelete || c == OTA }

func (c Control) wait() Wait { return Wait{v1alpha1.RolloutCause(c), controls[c].reason} }
