package versions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
)

const (
	template = `{metadata: {labels: {app: app}}, spec: {nodeSelector: {pool: simulated},
		containers: [{name: app, image: "app:1", resources: {requests: {cpu: 100m}}}]}}`
	// oneFirst stops a rollout after its first member.
	oneFirst = `[{name: waves, settings: {steps: [1], soak: 1h}}]`
)

func statefulSet(more string) string {
	return `{apiVersion: apps.tack.dev/v1alpha1, kind: StatefulSet, metadata: {name: app},
		spec: {replicas: 3, selector: {matchLabels: {app: app}}, template: ` + template + `, ` + more + `}}`
}

func cloneSet(updateStrategy string) string {
	return `{apiVersion: apps.tack.dev/v1alpha1, kind: CloneSet, metadata: {name: app},
		spec: {replicas: 3, selector: {matchLabels: {app: app}}, template: ` + template + `,
			plugins: ` + oneFirst + `, updateStrategy: ` + updateStrategy + `}}`
}

func unitedDeployment(field string) string {
	return `{apiVersion: apps.tack.dev/v1alpha1, kind: UnitedDeployment, metadata: {name: app},
		spec: {replicas: 3, selector: {matchLabels: {app: app}}, plugins: ` + oneFirst + `,
			topology: {subsets: [{name: a, replicas: 33%}, {name: b}, {name: c}]},
			template: {` + field + `: {spec: {template: ` + template + `}}}}}`
}

func TestEachKindRollsAsFarAsAPluginAllowsAndThenToTheEnd(t *testing.T) {
	t.Parallel()
	// within is the path from the spec to the pod template's parent.
	for name, tc := range map[string]struct{ kind, manifest, within string }{
		"StatefulSet": {kind: "asts", manifest: statefulSet("plugins: " + oneFirst)},
		"StatefulSet in place": {kind: "asts", manifest: statefulSet("plugins: " + oneFirst +
			", updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceOnly}}")},
		"CloneSet": {kind: "clone", manifest: cloneSet("{maxSurge: 1, maxUnavailable: 0}")},
		"UnitedDeployment of Deployments": {
			"ud", unitedDeployment("deploymentTemplate"), "/template/deploymentTemplate/spec",
		},
		"UnitedDeployment of native sets": {
			"ud", unitedDeployment("statefulSetTemplate"), "/template/statefulSetTemplate/spec",
		},
		"UnitedDeployment of Tack's sets": {
			"ud", unitedDeployment("advancedStatefulSetTemplate"), "/template/advancedStatefulSetTemplate/spec",
		},
		"ExtendedDaemonSet": {kind: "eds", manifest: `{
			apiVersion: apps.tack.dev/v1alpha1, kind: ExtendedDaemonSet, metadata: {name: app},
			spec: {plugins: ` + oneFirst + `, template: ` + template + `,
				strategy: {rollingUpdate: {maxUnavailable: 50%, slowStartAdditiveIncrease: 3}}}}`},
		"DaemonSet": {kind: "ds", manifest: `{
			apiVersion: apps/v1, kind: DaemonSet,
			metadata: {name: app, annotations: {
				apps.openyurt.io/update-strategy: AdvancedRollingUpdate, apps.tack.dev/plugins: '` + oneFirst + `'}},
			spec: {selector: {matchLabels: {app: app}}, updateStrategy: {type: OnDelete},
				template: ` + template + `}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := rig(t).Namespace(t)
			n.Install("waves")
			a := start(n, tc.kind, tc.manifest)
			image := "/spec" + tc.within + "/template/spec/containers/0/image"
			a.edit(`[{op: replace, path: ` + image + `, value: "app:2"}]`)
			a.await("the first step to soak", func(v *workload.View) bool {
				return strings.Contains(v.Rollout.Reason, "soaking") &&
					a.serving("app:2") == 1 && a.serving("app:1") == 2
			})
			_, err := a.found.Request(t.Context(), v1alpha1.VerbPromote, false, time.Minute)
			a.Must(err)
			a.awaitReady("app:2")
			a.expectPromotionOnRecord()

			a.Must(a.API.Delete(t.Context(), a.found.Object.DeepCopy()))
			a.Eventually(func() error {
				if left := a.Identities(); len(left) > 0 {
					return fmt.Errorf("pods %v are left", left)
				}
				return nil
			})
		})
	}
}

func TestASettingGivesOneNodeOtherResources(t *testing.T) {
	t.Parallel()
	a := start(rig(t).Namespace(t), "eds", `{
		apiVersion: apps.tack.dev/v1alpha1, kind: ExtendedDaemonSet, metadata: {name: app},
		spec: {strategy: {}, template: `+template+`}}`)
	a.Create(`{apiVersion: apps.tack.dev/v1alpha1, kind: ExtendedDaemonsetSetting, metadata: {name: big},
		spec: {reference: {name: app}, nodeSelector: {matchLabels: {kubernetes.io/hostname: b}},
			containers: [{name: app, resources: {requests: {cpu: 200m}}}]}}`)
	a.await("only node b's pod to be larger", func(*workload.View) bool {
		var total int64
		for _, pod := range a.Pods() {
			cpu := pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()
			if total += cpu; (cpu == 200) != (pod.Spec.NodeName == "b") {
				return false
			}
		}
		return total == 400 && a.serving("app:1") == 3
	})
}
