package uniteddeployment_test

import (
	"maps"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestAdvancedSubsetsAreUpdatedInPlaceUpToTheirPartitions(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{
		kind: advanced, replicas: 4, more: `updateStrategy: {manualUpdate: {partitions: {a: 2, b: 1}}}`,
	})
	a.settle(census{"a app:v1": 2, "b app:v1": 2})
	uids := func() map[string]types.UID {
		found := map[string]types.UID{}
		for _, pod := range a.Pods() {
			found[pod.Name] = pod.UID
		}
		return found
	}
	before := uids()

	a.expectUntouched(func() {
		a.edit(`{spec: {template: {` + advanced +
			`: {spec: {updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceOnly}}}}}}}`)
	})
	a.setImage("app:v2")
	a.awaitPods(census{"a app:v1": 2, "b app:v1": 1, "b app:v2": 1})
	status := a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonPartitionReached, "")
	if status.UpdatedReadyReplicas != 1 {
		t.Errorf("the status is %+v", status)
	}
	a.edit(`{spec: {updateStrategy: null}}`)
	a.settle(census{"a app:v2": 2, "b app:v2": 2})
	a.expectQuiet()

	a.setContainer("workingDir", "/data")
	a.awaitCondition(v1alpha1.ConditionSubsetFailure, v1alpha1.ReasonError, "cannot be updated in place")
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonSubsetStalled, "cannot be updated in place")
	if after := uids(); !maps.Equal(before, after) {
		t.Errorf("pods changed from %v to %v", before, after)
	}
}
