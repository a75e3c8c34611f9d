package crds_test

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const recreateRequest = `
apiVersion: apps.tack.dev/v1alpha1
kind: ContainerRecreateRequest
metadata: {name: r, namespace: default}
spec: {podName: web-0, containers: [{name: x}, {name: z}]}`

func TestContainerRecreateRequestAdmission(t *testing.T) {
	cases := map[string]struct{ spec, want string }{
		"a pod and its containers": {`{}`, ""},
		"every option": {`{podUID: abc, activeDeadlineSeconds: 3, ttlSecondsAfterFinished: 0,
			plugins: [{name: p, settings: {a: 1}}],
			strategy: {failurePolicy: Ignore, orderedRecreate: true, forceRecreate: true,
			terminationGracePeriodSeconds: 0, unreadyGracePeriodSeconds: 0, minStartedSeconds: 0}}`, ""},

		"no pod":                    {`{podName: ""}`, "spec.podName"},
		"a pod with its kind":       {`{podName: pod/web-0}`, "without a kind or namespace"},
		"no containers":             {`{containers: []}`, "at least 1"},
		"a container twice":         {`{containers: [{name: x}, {name: x}]}`, "Duplicate value"},
		"too short a deadline":      {`{activeDeadlineSeconds: 2}`, "greater than or equal to 3"},
		"a deadline that overflows": {`{activeDeadlineSeconds: 9999999999}`, "less than or equal to"},
		"a negative TTL":            {`{ttlSecondsAfterFinished: -1}`, "greater than or equal to 0"},
		"a negative grace period":   {`{strategy: {terminationGracePeriodSeconds: -1}}`, "greater than or equal to 0"},
		"a negative drain":          {`{strategy: {unreadyGracePeriodSeconds: -1}}`, "greater than or equal to 0"},
		"a negative age":            {`{strategy: {minStartedSeconds: -1}}`, "greater than or equal to 0"},
		"an unknown policy":         {`{strategy: {failurePolicy: Retry}}`, `"Fail", "Ignore"`},
		"a hook of its own": {
			`{containers: [{name: x, preStop: {exec: {command: [id]}}}]}`, "the pod's own hook runs",
		},
		"ports of its own": {`{containers: [{name: x, ports: [{containerPort: 80}]}]}`, "the pod's own ports"},
		"a container ID of its own": {
			`{containers: [{name: x, statusContext: {containerID: a}}]}`, "Tack records it in status",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			verdict(t, api.Create(t.Context(), object(t, recreateRequest, "spec: "+tc.spec), client.DryRunAll), tc.want)
		})
	}
}

func TestAContainerRecreateRequestCannotBeChanged(t *testing.T) {
	const plugins, refused = `spec: {plugins: [{name: p, settings: {a: 1}}]}`, "cannot be changed"
	created := object(t, recreateRequest, plugins)
	must(t, api.Create(t.Context(), created))
	for name, tc := range map[string]struct{ patch, want string }{
		"but for its labels":   {`metadata: {labels: {a: b}}`, ""},
		"in its pod":           {`spec: {podName: web-1}`, refused},
		"in its order":         {`spec: {containers: [{name: z}, {name: x}]}`, refused},
		"in its strategy":      {`spec: {strategy: {forceRecreate: true}}`, refused},
		"in its plugins":       {`spec: {plugins: null}`, refused},
		"in plugins' settings": {`spec: {plugins: [{name: p, settings: {a: 2}}]}`, refused},
	} {
		t.Run(name, func(t *testing.T) {
			changed := object(t, recreateRequest, plugins, tc.patch)
			changed.SetResourceVersion(created.GetResourceVersion())
			verdict(t, api.Update(t.Context(), changed, client.DryRunAll), tc.want)
		})
	}
}
