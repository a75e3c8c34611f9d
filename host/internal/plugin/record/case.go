package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
)

// Case returns a decision as the case that would be recorded of it.
func Case(d guest.Decision) (casefile.Case, error) {
	// Keep all labels, in case a later version of the plugin reads more of them. Keep only the
	// annotations that the plugin asked for, because an annotation can hold anything, even a
	// manifest.
	request, err := guest.Trim(d.Request, abi.Description{
		Annotations: d.Description.Annotations, NodeAnnotations: d.Description.NodeAnnotations,
		AnnotationSettings: d.Description.AnnotationSettings, Conditions: d.Description.Conditions,
	})
	if err != nil {
		return casefile.Case{}, err
	}
	c := casefile.Case{Request: request, Response: d.Response}
	if d.Failure != nil {
		c.Error = d.Failure.Error()
	}
	return c, nil
}

// fileName returns the path of a case. Cases that differ only in time, state or remarks get the
// same path, so a plugin that keeps answering "wait" does not fill the disk.
func fileName(d guest.Decision, c casefile.Case) (string, error) {
	var outcome any = c.Error
	switch r := c.Response.(type) {
	case *abi.AllocateResponse:
		outcome = r.Sizes
	case *abi.SelectResponse:
		outcome = r.Names
		if len(r.Actions) > 0 {
			outcome = []any{r.Names, r.Actions}
		}
	case *abi.JudgeResponse:
		outcome = []any{r.Verdict, r.Target}
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode([]any{d.Plugin, question(c.Request), outcome}); err != nil {
		return "", err
	}
	suffix := decisionSuffix
	if d.Failure != nil {
		suffix = failureSuffix
	}
	workload := c.Request.Header().Workload
	file := fmt.Sprintf("%s_%s_%s_%.8x%s",
		safe(workload.Namespace, 63), safe(workload.Name, 100), c.Request.Hook(), hash.Sum(nil), suffix)
	return path.Join(safe(d.Plugin, 253), safe(d.Digest, 12), file), nil
}

// question returns a copy of a request without its time, its state and the times of its samples.
func question(req abi.Request) abi.Request {
	req = guest.CopyRequest(guest.Timeless(req))
	items := guest.Items(req)
	for i := range items {
		signals := maps.Clone(items[i].Signals)
		for name, signal := range signals {
			signals[name] = abi.Signal{Value: signal.Value, Error: signal.Error}
		}
		items[i].Signals = signals
	}
	return req
}

var unfit = regexp.MustCompile(`^[^a-z0-9]|[^-.a-z0-9]|^$`)

// safe turns a name into a path element that is not a hidden file, does not look like a flag and
// cannot leave the directory. A short Kubernetes name is returned unchanged.
func safe(name string, maxBytes int) string {
	name = unfit.ReplaceAllString(strings.ToLower(name), "x")
	return name[:min(len(name), maxBytes)]
}
