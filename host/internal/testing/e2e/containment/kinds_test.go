package containment

import (
	"fmt"
	"strings"
)

// kind is how to write one kind of workload. In its manifest, $template is the pod
// template and $plugins the list of plugins.
type kind struct {
	name, manifest string
	// canary is what $canary stands for while a canary is wanted, on a kind that has
	// its own. The others get a judge.
	canary string
	scales bool
}

var (
	statefulSet = kind{name: "asts", scales: true, manifest: `{
		apiVersion: apps.tack.dev/v1alpha1, kind: StatefulSet, metadata: {name: app},
		spec: {replicas: $size, selector: {matchLabels: {app: app}}, plugins: $plugins, template: $template}}`}
	unitedDeployment = kind{name: "ud", scales: true, manifest: `{
		apiVersion: apps.tack.dev/v1alpha1, kind: UnitedDeployment, metadata: {name: app},
		spec: {replicas: $size, selector: {matchLabels: {app: app}}, plugins: $plugins,
			topology: {subsets: [{name: a}, {name: b}, {name: c}]},
			template: {deploymentTemplate: {spec: {strategy: {type: Recreate}, template: $template}}}}}`}
	extendedDaemonSet = kind{name: "eds", canary: "{replicas: 1, validationMode: manual}", manifest: `{
		apiVersion: apps.tack.dev/v1alpha1, kind: ExtendedDaemonSet, metadata: {name: app},
		spec: {strategy: {canary: $canary, rollingUpdate: {slowStartAdditiveIncrease: $size}}, template: $template}}`}
	daemonSet = kind{name: "ds", manifest: `{
		apiVersion: apps/v1, kind: DaemonSet,
		metadata: {name: app, annotations: {
			apps.openyurt.io/update-strategy: AdvancedRollingUpdate, apps.tack.dev/plugins: '$plugins'}},
		spec: {selector: {matchLabels: {app: app}}, updateStrategy: {type: OnDelete}, template: $template}}`}
)

// spec is what the tests vary.
type spec struct {
	image string
	// pool names the nodes, and size is how many pods there are.
	pool string
	size int
	// canary stops a release at one pod, for an hour at least.
	canary bool
	// podAnnotations and resources are in YAML's flow style, without the braces.
	podAnnotations, resources string
	// podSpec has more fields of the pod's spec in that style, each with a comma after it.
	podSpec string
}

func (k kind) render(s spec) string {
	plugins, canary := "[]", "null"
	if s.canary && k.canary != "" {
		canary = k.canary
	} else if s.canary {
		plugins = "[{name: waves, settings: {steps: [1], soak: 1h}}]"
	}
	template := fmt.Sprintf(`{metadata: {labels: {app: app}, annotations: {%s}},
		spec: {%s nodeSelector: {pool: %s}, containers: [{name: app, image: %q, resources: {%s}}]}}`,
		s.podAnnotations, s.podSpec, s.pool, s.image, s.resources)
	return strings.NewReplacer(
		"$template", template, "$plugins", plugins, "$canary", canary, "$size", fmt.Sprint(s.size),
	).Replace(k.manifest)
}
