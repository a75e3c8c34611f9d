package rollout

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

// causesOfV1 maps the reasons that format version 1 stored to today's causes. The texts are spelled
// out here because they must not change when today's messages are reworded.
var causesOfV1 = map[string]v1alpha1.RolloutCause{
	"paused on request":  v1alpha1.CauseRequested,
	"aborted on request": v1alpha1.CauseRequested,

	"spec.updateStrategy.rollingUpdate.paused is true":                         v1alpha1.CauseSpecPaused,
	"annotation extendeddaemonset.datadoghq.com/rolling-update-paused is true": v1alpha1.CauseRollingUpdatePaused,
	"annotation extendeddaemonset.datadoghq.com/rollout-frozen is true":        v1alpha1.CauseFrozen,

	"the partition is reached; lower it to go on":                v1alpha1.CausePartition,
	"the update strategy is OnDelete; delete a pod to update it": v1alpha1.CauseOnDelete,
	"old pods wait for their nodes to ask for the upgrade":       v1alpha1.CauseOTA,
}

// Migrate returns a status's rollout in today's format. It also reports whether the rollout was
// stored in format version 1, which had no cause. Migrate does not modify the status.
func Migrate(status *v1alpha1.WorkloadStatus) (_ *v1alpha1.Rollout, migrated bool) {
	r := status.Rollout
	if r == nil || r.Cause != "" || r.Phase == v1alpha1.RolloutComplete {
		return r, false
	}
	r = r.DeepCopy()
	// A plugin's reason begins with its name. Any other judge is the canary.
	judge, _, _ := strings.Cut(r.Reason, ": ")
	byPlugin := slices.ContainsFunc(status.Plugins, func(use v1alpha1.PluginUse) bool { return use.Name == judge })
	switch cause, known := causesOfV1[r.Reason]; {
	case known:
		r.Cause = cause
	case r.Phase == v1alpha1.RolloutProgressing:
		r.Cause = v1alpha1.CauseUpdating
	case byPlugin:
		r.Cause = v1alpha1.CauseJudge
	default:
		r.Cause = v1alpha1.CauseCanary
	}
	return r, true
}

// LoadExtended is Load for an ExtendedDaemonSet. Format version 1 stored whether a canary was
// running in status.canary, outside the rollout.
func LoadExtended[R metav1.Object](status *v1alpha1.ExtendedDaemonSetStatus, revisions []R) Stored {
	s := Load(&status.WorkloadStatus, revisions)
	if s.Migrated {
		s.status.Canary = status.Canary != nil
	}
	return s
}
