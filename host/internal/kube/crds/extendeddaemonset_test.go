package crds_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const validExtendedDaemonSet = `
apiVersion: apps.tack.dev/v1alpha1
kind: ExtendedDaemonSet
metadata: {generateName: agent-, namespace: default}
spec:
  strategy: {}
  template: {spec: {containers: [{name: agent, image: agent}]}}
`

func TestExtendedDaemonSetAdmission(t *testing.T) {
	rolling := func(fields string) string { return "spec: {strategy: {rollingUpdate: {" + fields + "}}}" }
	canary := func(fields string) string { return "spec: {strategy: {canary: {" + fields + "}}}" }
	cases := map[string]struct{ patch, want string }{
		"the least that will do": {"{}", ""},
		"no strategy":            {"spec: {strategy: null}", "spec.strategy: Required"},
		"a long name":            {"metadata: {name: " + strings.Repeat("a", 64) + "}", "at most 63 characters"},
		"a bad selector": {
			"spec: {selector: {matchExpressions: [{key: a, operator: In}]}}", "In and NotIn need values",
		},
		"percentages": {
			rolling("maxUnavailable: 10%, maxPodSchedulerFailure: 0%, slowStartAdditiveIncrease: 100%"), "",
		},
		"a bad percentage":           {rolling("maxUnavailable: ten%"), "a percentage from 1% to 100%"},
		"no budget":                  {rolling("maxUnavailable: 0"), "a number from 1"},
		"no increase":                {rolling("slowStartAdditiveIncrease: 0%"), "a number from 1"},
		"no interval":                {rolling("slowStartIntervalDuration: 0s"), "above zero"},
		"no parallelism":             {rolling("maxParallelPodCreation: 0"), "greater than or equal to 1"},
		"no frequency":               {"spec: {strategy: {reconcileFrequency: 0s}}", "above zero"},
		"a canary with the defaults": {canary(""), ""},
		"timing left to plugins":     {canary("duration: 0s"), ""},
		"negative replicas":          {canary("replicas: -1"), "a number from 0"},
		"a duration in days":         {canary("duration: 2d"), "use a duration such as"},
		"failing before pausing":     {canary("autoFail: {maxRestarts: 1}"), "fail before it could pause"},
		"failing without pausing":    {canary("autoFail: {maxRestarts: 1}, autoPause: {enabled: false}"), ""},
		"timing out before passing":  {canary("autoFail: {canaryTimeout: 10m}"), "time out before it could pass"},
		"manual with a timeout":      {canary("validationMode: manual, autoFail: {canaryTimeout: 1m}"), ""},
		"manual with a duration":     {canary("validationMode: manual, duration: 1m"), "waits until you promote it"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			verdict(t, api.Create(t.Context(), object(t, validExtendedDaemonSet, tc.patch), client.DryRunAll), tc.want)
		})
	}
}

func TestExtendedDaemonsetSettingAdmission(t *testing.T) {
	const valid = `
apiVersion: apps.tack.dev/v1alpha1
kind: ExtendedDaemonsetSetting
metadata: {generateName: big-, namespace: default}
spec:
  reference: {kind: ExtendedDaemonset, name: agent}
  nodeSelector: {matchLabels: {size: big}}
  containers: [{name: agent, resources: {requests: {cpu: "0.5"}}}]
`
	for patch, want := range map[string]string{
		"{}":                         "",
		"spec: {reference: null}":    "spec.reference: Required",
		"spec: {nodeSelector: null}": "spec.nodeSelector: Required",
		"spec: {nodeSelector: {matchExpressions: [{key: a, operator: Near}]}}": "Unsupported value",
	} {
		verdict(t, api.Create(t.Context(), object(t, valid, patch), client.DryRunAll), want)
	}
}
