package drains

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const firstImage = "store:1"

// spec describes a workload that is spread evenly over zones.
type spec struct {
	// zones has a letter for each zone, and is "abc" if empty.
	zones   string
	perZone int
	// maxUnavailable is 1 if zero.
	maxUnavailable int
	// plugin names a shipped plugin, and settings are its settings in YAML.
	plugin, settings string
	budgets          v1alpha1.BudgetPolicy
	drains           v1alpha1.DrainPolicy
	// ordered gives a group's sets the policy OrderedReady in place of Parallel.
	ordered bool
	// gated keeps each new pod unready until the test calls openGates.
	gated bool
}

func (s spec) size() int { return len(s.zones) * s.perZone }

// kind is one way to run the workload, which is always named "store".
type kind struct {
	name string
	// resource is how both kubectl and tack name the kind.
	resource string
	// manifest has the variables that spec.render replaces.
	manifest string
	// daemon says that the kind has a pod on each node.
	daemon bool
}

const (
	podTemplate = `{metadata: {labels: {app: store}, annotations: $ANNOTATIONS}, spec: {
		nodeSelector: {pool: $POOL}, containers: [{name: store, image: "` + firstImage + `"}],
		topologySpreadConstraints: $SPREAD}}`
	overZones = `[{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule,
		labelSelector: {matchLabels: {app: store}}}]`
	header = `apiVersion: apps.tack.dev/v1alpha1, metadata: {name: store}`
)

var (
	// The sets of the group come from the chart in testdata.
	group = &kind{name: "RolloutGroup", resource: "rg", manifest: `{` + header + `, kind: RolloutGroup, spec: {
		selector: {matchLabels: {app: store}}, maxUnavailable: $MAX, plugins: $PLUGINS,
		disruptionPolicy: {podDisruptionBudgets: $BUDGETS, drains: $DRAINS}}}`}
	statefulSet    = &kind{name: "StatefulSet", resource: "asts", manifest: statefulSetManifest("ReCreate")}
	inPlace        = &kind{name: "StatefulSet in place", resource: "asts", manifest: statefulSetManifest("InPlaceOnly")}
	extendedDaemon = &kind{name: "ExtendedDaemonSet", resource: "eds", daemon: true, manifest: `{` + header + `,
		kind: ExtendedDaemonSet, spec: {template: $TEMPLATE, disruptionPolicy: {podDisruptionBudgets: $BUDGETS},
		strategy: {rollingUpdate: {maxUnavailable: $MAX, slowStartAdditiveIncrease: 100%}}}}`}
	nativeDaemon = &kind{name: "DaemonSet", resource: "ds", daemon: true, manifest: `{
		apiVersion: apps/v1, kind: DaemonSet, metadata: {name: store, annotations: {
			apps.openyurt.io/update-strategy: AdvancedRollingUpdate, apps.openyurt.io/max-unavailable: "$MAX",
			apps.tack.dev/pod-disruption-budgets: $BUDGETS}},
		spec: {selector: {matchLabels: {app: store}}, updateStrategy: {type: OnDelete}, template: $TEMPLATE}}`}

	everyKind = []*kind{group, statefulSet, inPlace, extendedDaemon, nativeDaemon}
	// governing are the kinds that can govern drains.
	governing = []*kind{group, statefulSet}
)

func statefulSetManifest(podUpdatePolicy string) string {
	return `{` + header + `, kind: StatefulSet, spec: {
		replicas: $SIZE, podManagementPolicy: Parallel, selector: {matchLabels: {app: store}}, template: $TEMPLATE,
		updateStrategy: {rollingUpdate: {maxUnavailable: $MAX, podUpdatePolicy: ` + podUpdatePolicy + `}},
		plugins: $PLUGINS, disruptionPolicy: {podDisruptionBudgets: $BUDGETS, drains: $DRAINS}}}`
}

// render fills in a manifest, for a workload on the nodes of a pool.
func (s spec) render(k *kind, pool string) string {
	plugins, spread := "[]", overZones
	if s.plugin != "" {
		plugins = fmt.Sprintf("[{name: %s, settings: %s}]", s.plugin, cmp.Or(s.settings, "{}"))
	}
	if k.daemon {
		spread = "[]"
	}
	manifest := strings.NewReplacer(
		"$ANNOTATIONS", s.podAnnotations(), "$POOL", pool, "$SPREAD", spread, "$PLUGINS", plugins,
		"$SIZE", fmt.Sprint(s.size()), "$MAX", fmt.Sprint(s.maxUnavailable),
		"$BUDGETS", string(cmp.Or(s.budgets, v1alpha1.BudgetsHonor)),
		"$DRAINS", string(cmp.Or(s.drains, v1alpha1.DrainsIgnore)),
	).Replace(strings.ReplaceAll(k.manifest, "$TEMPLATE", podTemplate))
	return strings.ReplaceAll(manifest, "\t", " ")
}

// podAnnotations returns JSON.
func (s spec) podAnnotations() string {
	if s.gated {
		return fmt.Sprintf(`{%q: "true"}`, testcluster.AnnotationUnready)
	}
	return "{}"
}

// forEach runs a parallel test for each of the kinds, once its workload is ready.
func forEach(t *testing.T, kinds []*kind, s spec, test func(*app)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			test(start(t, k, s))
		})
	}
}
