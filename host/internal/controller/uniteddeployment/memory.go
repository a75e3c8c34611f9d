package uniteddeployment

import (
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/internal/dryrun"
)

// memory is what one pass leaves for the next. Losing it costs only dry runs.
type memory struct {
	specCheck dryrun.SpecCheck
	missing   map[types.UID]missingPod
	// takeover is what keeps that generation of the spec from adopting.
	takeover           dryrun.Refusal
	takeoverGeneration int64
}
