package uniteddeployment_test

import (
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	command "tack.dev/tack/host/internal/command/workload"
)

func TestCloneSetSubsetsSurgeUpToTheirPartitionsAndAreUndone(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{
		kind: cloneSets, replicas: 4, more: `updateStrategy: {manualUpdate: {partitions: {a: 2, b: 1}}}`,
	})
	a.settle(census{"a app:v1": 2, "b app:v1": 2})
	setStrategy := func(fields string) {
		a.edit(`{spec: {template: {` + cloneSets + `: {spec: {updateStrategy: {` + fields + `}}}}}}`)
	}
	// The CloneSet's own rules apply through the dry run.
	setStrategy("maxUnavailable: 0")
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "no pod could be updated")
	a.expectUntouched(func() { setStrategy("maxSurge: 1") })

	a.setImage("app:v2")
	a.awaitPods(census{"a app:v1": 2, "b app:v1": 1, "b app:v2": 1})
	a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached, "")
	a.edit(`{spec: {updateStrategy: null}}`)
	a.settle(census{"a app:v2": 2, "b app:v2": 2})
	a.expectQuiet()

	ud, err := command.Find(t.Context(), a.API, a.NS, "ud/web")
	a.Must(err)
	_, err = ud.Undo(t.Context(), "")
	a.Must(err)
	a.settle(census{"a app:v1": 2, "b app:v1": 2})
}
