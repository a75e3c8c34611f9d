package adoption

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// pod takes more fields of the container and of the spec, and may begin with metadata.
func pod(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	parts := append(strings.Split(text, "|"), "", "")
	container := "name: app, " + parts[0]
	if !strings.Contains(parts[0], "image:") {
		container = `image: "app:1", ` + container
	}
	container, more, _ := strings.Cut(container, "+")
	pod := &corev1.Pod{}
	manifest := "{metadata: {" + parts[2] + "}, spec: {containers: [{" + container + "}, " +
		more + "], " + parts[1] + "}}"
	if err := yaml.UnmarshalStrict([]byte(manifest), pod); err != nil {
		t.Fatal(manifest, err)
	}
	return pod
}

func TestDifferences(t *testing.T) {
	const (
		undecided = "undecided"
		token     = "volumeMounts: [{name: kube-api-access-%, mountPath: /token}] |" +
			" volumes: [{name: kube-api-access-%}]"
		cpu = "resources: {requests: {cpu: %}}"
	)
	limitRanged := func(resources string) string {
		return "annotations: {kubernetes.io/limit-ranger: 'LimitRanger plugin set: " +
			resources + " request for container app'}"
	}
	with := func(text, value string) string { return strings.ReplaceAll(text, "%", value) }
	for name, tc := range map[string]struct {
		running, written, admitted string
		defaultsOnly               bool
		want                       string
	}{
		"a default":             {running: "| dnsPolicy: ClusterFirst", admitted: "| dnsPolicy: ClusterFirst"},
		"a newer default":       {admitted: "| dnsPolicy: ClusterFirst"},
		"the token's volume":    {running: with(token, "a"), admitted: with(token, "b")},
		"the node":              {running: "| nodeName: n1"},
		"OpenKruise's policy":   {running: "imagePullPolicy: Always", admitted: "imagePullPolicy: IfNotPresent"},
		"OpenKruise's gates":    {running: "| readinessGates: [{conditionType: KruisePodReady}]"},
		"OpenKruise's sidecar":  {running: "+ {name: log, env: [{name: IS_INJECTED, value: 'true'}]}"},
		"an upgraded sidecar":   {running: "+ {name: mesh, image: 'm:1'}", admitted: "+ {name: mesh, image: 'm:2'}"},
		"a later sidecar":       {admitted: "+ {name: mesh}"},
		"a mirrored image":      {running: "image: m/app", written: "image: app", admitted: "image: m/app"},
		"an autoscaled request": {running: with(cpu, "2"), written: with(cpu, "1"), admitted: with(cpu, "3")},
		"another spelling": {
			running: "resources: {limits: {memory: 1Gi}}", written: "resources: {limits: {memory: '1073741824'}}",
			admitted: "resources: {limits: {memory: '1073741824'}}",
		},
		"a LimitRange that is gone": {running: with(cpu, "1") + "||" + limitRanged("cpu, memory")},
		"a label that was added":    {running: "|| labels: {role: leader}"},
		"a port on the host's network": {
			running: "ports: [{containerPort: 1, hostPort: 1}] | hostNetwork: true", defaultsOnly: true,
			written:  "ports: [{containerPort: 1}] | hostNetwork: true",
			admitted: "ports: [{containerPort: 1}] | hostNetwork: true",
		},
		"a sidecar under a full quota": {running: "+ {name: mesh}", defaultsOnly: true, want: undecided},
		"a mirrored image under a full quota": {
			running: "image: 'm/app:1@sha256:1'", defaultsOnly: true,
			want: undecided,
		},
		"a new tag under a full quota": {
			running: "image: 'm/app:10'", defaultsOnly: true,
			want: `spec.containers[app].image changes from "m/app:10" to "app:1"`,
		},
		"a removed limit beside a LimitRange's request": {
			running: "resources: {requests: {memory: 1}, limits: {example.com/gpu: 1}} ||" + limitRanged("memory"),
			want: "spec.containers[app].resources.limits.example.com/gpu differs, " +
				"spec.containers[app].resources.requests.example.com/gpu differs",
		},

		"an image": {
			running: "image: m/app", written: "image: new", admitted: "image: m/new",
			want: `spec.containers[app].image changes from "m/app" to "new"`,
		},
		"a removed container": {running: "+ {name: side}", want: "spec.containers[side] is not in the template"},
		"a new container": {
			written:  "+ {name: side}",
			admitted: "+ {name: side}",
			want:     "spec.containers[side] is new",
		},
		"a removed variable": {
			running: "env: [{name: A}]",
			want:    "spec.containers[app].env[A] is not in the template",
		},
		"a secret value is not quoted": {
			running: "env: [{name: A, value: x}]", written: "env: [{name: A, value: z}]",
			admitted: "env: [{name: A, value: z}]",
			want:     "spec.containers[app].env[A].value differs",
		},
		"reordered variables": {
			running: "env: [{name: A}, {name: B}]", written: "env: [{name: B}, {name: A}]",
			admitted: "env: [{name: B}, {name: A}]",
			want:     "spec.containers[app].env are in another order",
		},
		"a removed argument": {
			running: "args: [a, b]", written: "args: [a]",
			admitted: "args: [a]",
			want:     "spec.containers[app].args differs",
		},
		"removed arguments": {running: "args: [a]", want: "spec.containers[app].args differs"},
		"a removed service account": {
			running: "| serviceAccountName: admin", admitted: "| serviceAccountName: default",
			want: "spec.serviceAccountName differs",
		},
		"a removed service account under a full quota": {
			running: "| serviceAccountName: admin", defaultsOnly: true, want: undecided,
		},
		"a removed request": {running: with(cpu, "1"), want: "spec.containers[app].resources.requests.cpu differs"},
		"a request that now follows the limit": {
			running: "resources: {requests: {cpu: 1}, limits: {cpu: 2}}", written: "resources: {limits: {cpu: 2}}",
			admitted: "resources: {requests: {cpu: 2}, limits: {cpu: 2}}",
			want:     "spec.containers[app].resources.requests.cpu differs",
		},
		"a policy that is spelled out": {
			running: "imagePullPolicy: Always", written: "imagePullPolicy: Never", admitted: "imagePullPolicy: Never",
			want: "spec.containers[app].imagePullPolicy differs",
		},
		"a removed toleration": {
			running: "| tolerations: [{key: a}]",
			want:    "an entry of spec.tolerations is not in the template",
		},
		"a checksum": {
			running: "|| annotations: {sum: a}", written: "|| annotations: {sum: b}",
			admitted: "|| annotations: {sum: b}",
			want:     "metadata.annotations[sum] differs",
		},
		"a new label": {
			written:  "|| labels: {a: b}",
			admitted: "|| labels: {a: b}",
			want:     "metadata.labels[a] differs",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sample := &Sample{admitted: pod(t, tc.admitted)}
			if tc.defaultsOnly {
				sample.withoutAdmission = "the quota is full"
			}
			differences, err := sample.Differences(pod(t, tc.running), pod(t, tc.written))
			got := Summarize(differences)
			if err != nil && strings.HasSuffix(err.Error(), "the quota is full") {
				got = undecided
			}
			if got != tc.want {
				t.Errorf("got %q and error %v, want %q", got, err, tc.want)
			}
		})
	}
}
