package uniteddeployment

import (
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/internal/kube/dryrun"
)

// memory is what one reconcile leaves for the next. Losing it costs only time and extra dry runs.
type memory struct {
	specCheck dryrun.SpecCheck
	missing   map[types.UID]missingPod
	// takeover is the failed dry run that keeps generation takeoverGeneration of the spec from adopting
	// anything.
	takeover           dryrun.Refusal
	takeoverGeneration int64
	// reusable is kept only while pods are watched, so that it takes no memory at rest.
	reusable reusable
}
