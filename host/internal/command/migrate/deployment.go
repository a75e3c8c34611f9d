package migrate

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"

	"tack.dev/tack/host/internal/util/userfile"
)

const kindDeployment = "Deployment"

// AnnotationDeploymentRevision numbers a Deployment's templates, on it and on its ReplicaSets.
const AnnotationDeploymentRevision = "deployment.kubernetes.io/revision"

// A Deployment's defaults, where a CloneSet has others.
const (
	nativeLimit    = "25%"
	nativeDeadline = "600"
)

const refusesRecreate = "is Recreate, which starts no new pod until all old ones are gone, and a CloneSet cannot " +
	"promise that; keep the Deployment, or use RollingUpdate if old and new pods may run side by side"

func isDeployment(object *yaml.Node) bool {
	return groupOf(object) == nativeGroup && value(object, "kind") == kindDeployment
}

func recreates(object *yaml.Node) bool {
	return isDeployment(object) &&
		value(object, "spec", "strategy", "type") == string(appsv1.RecreateDeploymentStrategyType)
}

// isPatch reports whether a spec lacks what every whole one has. A default that was written into a patch
// would override the value in its base.
func isPatch(spec *yaml.Node) bool {
	return get(spec, "selector") == nil || get(spec, "template") == nil
}

// deployment makes a Deployment's spec that of a CloneSet which rolls in the same way.
func (r *rewriter) deployment(object *yaml.Node) {
	spec := get(object, "spec")
	if i := userfile.KeyIndex(spec, "strategy"); i >= 0 && userfile.KeyIndex(spec, "updateStrategy") < 0 {
		r.replace(spec.Content[i], "updateStrategy")
	}
	r.moveUnderRollingUpdate(spec, "paused")
	if !isPatch(spec) {
		r.writeDefault(spec, nativeLimit, "updateStrategy", "rollingUpdate", "maxSurge")
		r.writeDefault(spec, nativeLimit, "updateStrategy", "rollingUpdate", "maxUnavailable")
		r.writeDefault(spec, nativeDeadline, "progressDeadlineSeconds")
	}
	surge := get(spec, "updateStrategy", "rollingUpdate", "maxSurge")
	switch percent, isPercent := percentOf(value(surge)); {
	case isPercent && percent > 100:
		r.replace(surge, "100%") // No rollout makes more new pods than there are replicas.
	case value(surge) == "0" || (isPercent && percent == 0):
		r.keepRounding(object)
	}
}

// keepRounding lowers a maxUnavailable that a CloneSet without a surge would round up to more pods than a
// Deployment takes. It stays a percentage if it can, so that it still follows the replicas.
func (r *rewriter) keepRounding(object *yaml.Node) {
	const (
		field = "spec.updateStrategy.rollingUpdate.maxUnavailable"
		cause = "without a maxSurge, a CloneSet rounds it up and a Deployment down"
	)
	limit := get(object, strings.Split(field, ".")...)
	percent, isPercent := percentOf(value(limit))
	if (limit != nil && !isPercent) || (isPercent && (percent == 0 || percent >= 100)) {
		return
	}
	replicas, err := strconv.ParseInt(value(object, "spec", "replicas"), 10, 32)
	if limit == nil || err != nil || replicas < 1 {
		r.note(object, field, "may take one more pod than it did: "+cause+"; write a number of pods to avoid that")
		return
	}
	roundedUp := func(percent int64) int64 { return (percent*replicas + 99) / 100 }
	pods := max(percent*replicas/100, 1)
	if roundedUp(percent) == pods {
		r.note(object, field, "may take one more pod than it did once replicas changes: "+cause)
		return
	}
	was, lower := limit.Value, strconv.FormatInt(pods, 10)
	if share := pods * 100 / replicas; roundedUp(share) == pods {
		lower = fmt.Sprint(share, "%")
	} else {
		limit.Tag, limit.Style, r.reshaped = "!!int", 0, true
	}
	r.replace(limit, lower)
	r.note(object, field, fmt.Sprintf("was %s and is now %s, to stay at %d of %d pods: %s",
		was, lower, pods, replicas, cause))
}

func percentOf(text string) (percent int64, isPercent bool) {
	digits, isPercent := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseInt(digits, 10, 32)
	return percent, isPercent && err == nil && percent >= 0
}
