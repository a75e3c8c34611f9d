package record

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/casefile"
	"tack.dev/tack/host/internal/guest"
)

// Case returns a decision as the case that would be recorded of it.
func Case(d guest.Decision) (casefile.Case, error) {
	// All labels are kept, for a later version that reads more of them. Not so
	// annotations, which can hold anything, a whole manifest included.
	request, err := guest.Trim(d.Request, abi.Description{
		Annotations: d.Description.Annotations, NodeAnnotations: d.Description.NodeAnnotations,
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

// fileName is the same for two cases unless they differ in more than the time,
// the state and the remarks, so a plugin that keeps saying "wait" fills no disk.
func fileName(d guest.Decision, c casefile.Case) (string, error) {
	var outcome any = c.Error
	switch r := c.Response.(type) {
	case *abi.AllocateResponse:
		outcome = r.Sizes
	case *abi.SelectResponse:
		outcome = r.Names
	case *abi.JudgeResponse:
		outcome = []any{r.Verdict, r.Target}
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode([]any{d.Plugin, guest.Timeless(c.Request), outcome}); err != nil {
		return "", err
	}
	suffix := decisionSuffix
	if d.Failure != nil {
		suffix = failureSuffix
	}
	workload := c.Request.Header().Workload
	file := fmt.Sprintf("%s_%s_%s_%.8x%s", safe(workload.Namespace, 63), safe(workload.Name, 100), c.Request.Hook(), hash.Sum(nil), suffix)
	return path.Join(safe(d.Plugin, 253), safe(d.Digest, 12), file), nil
}

var unfit = regexp.MustCompile(`^[^a-z0-9]|[^-.a-z0-9]|^$`)

// safe returns a name as part of a path that is neither hidden, nor an option,
// nor a way out. It leaves Kubernetes' names as they are, if they are short.
func safe(name string, maxBytes int) string {
	name = unfit.ReplaceAllString(strings.ToLower(name), "x")
	return name[:min(len(name), maxBytes)]
}
