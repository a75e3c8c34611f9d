package casefile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/kylelemons/godebug/diff"

	"tack.dev/tack/abi"
)

// Verify returns nil if a strategy's outcome is the one that the case expects,
// or else an error that shows how it differs. The reason counts only if the
// case states a reason, so that rewording a reason breaks no other case.
func (c Case) Verify(got abi.Response, failure error) error {
	switch {
	case c.Response == nil && c.Error == "" && failure != nil:
		return fmt.Errorf("the case expects nothing yet, and got %w", failure)
	case c.Response == nil && c.Error == "":
		return fmt.Errorf("the case expects nothing; give it a response or an error, "+
			"as 'tack plugin test --update' does. It got\n%s", render(got, true))
	case failure != nil && c.Error == "":
		return fmt.Errorf("expected a response, but got %w", failure)
	case failure != nil:
		if strings.Contains(failure.Error(), c.Error) {
			return nil
		}
		return fmt.Errorf("expected an error with %q, but got %w", c.Error, failure)
	case c.Error != "":
		return fmt.Errorf("expected an error with %q, but got\n%s", c.Error, render(got, true))
	}
	withReason := c.Response.Remarks().Reason != ""
	if d := difference(render(c.Response, withReason), render(got, withReason)); d != "" {
		return fmt.Errorf("the response differs (-expected +got):\n%s", d)
	}
	return nil
}

// WithoutReason returns a copy of a response that has no reason, or nil for nil.
func WithoutReason(resp abi.Response) abi.Response {
	switch r := resp.(type) {
	case *abi.AllocateResponse:
		r = new(*r)
		r.Reason = ""
		return r
	case *abi.SelectResponse:
		r = new(*r)
		r.Reason = ""
		return r
	case *abi.JudgeResponse:
		r = new(*r)
		r.Reason = ""
		return r
	}
	return resp
}

// Diff returns the lines in which two responses differ in meaning, those of a
// marked with - and those of b with +, or "" if there are none.
func Diff(a, b abi.Response) string { return difference(render(a, true), render(b, true)) }

func difference(a, b string) string {
	if a == b {
		return ""
	}
	return diff.Diff(a, b)
}

// render writes a response so that equal meanings give equal text: keys are
// sorted, also within the state, and null names or sizes are written as empty.
func render(resp abi.Response, withReason bool) string {
	data, err := json.Marshal(resp)
	if err != nil {
		return err.Error()
	}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&fields); err != nil {
		return err.Error()
	}
	maps.DeleteFunc(fields, func(name string, _ any) bool { return name == "reason" && !withReason })
	for name, empty := range map[string]any{"names": []any{}, "sizes": map[string]any{}} {
		if value, ok := fields[name]; ok && value == nil {
			fields[name] = empty
		}
	}
	data, err = json.MarshalIndent(fields, "", "  ")
	if err != nil {
		return err.Error()
	}
	return string(data)
}
