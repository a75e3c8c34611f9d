package sdk

import (
	"runtime/debug"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/packed"
)

// gcPercent lets the heap reach 8 MiB before the first collection. Tack throws
// the heap away after each decision, so most never pay for one. A higher value
// would let garbage take too much of the memory limit.
const gcPercent = 200

// tune runs once, before the host takes its snapshot, and does the work that every decision would
// otherwise repeat: it fills encoding/json's caches, and makes the allocator set up the size
// classes that a request needs. It calls none of the author's hooks.
func tune(s strategy) {
	debug.SetGCPercent(gcPercent)
	s.warmUp()

	now := time.Unix(1, 0)
	labels := map[string]string{"key": "value"}
	req := &abi.SelectRequest{
		Common: abi.Common{Now: now, Workload: abi.Workload{Name: "name"}, Settings: []byte("{}")},
		Items:  []abi.Item{{Name: "name", Created: now, NodeLabels: labels}},
	}
	_, _ = packed.DecodeRequest(packed.AppendRequest(nil, req, &abi.Description{}))
	packed.AppendResponse(nil, &abi.SelectResponse{Names: []string{"name"}})
}
