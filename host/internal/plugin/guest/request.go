package guest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"sync"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/packed"
)

// Trim returns a copy of req as a plugin with that description sees it, in
// either wire form: with only the labels, annotations and conditions that it
// asked for, times in UTC, compact JSON and valid UTF-8.
func Trim(req abi.Request, description abi.Description) (abi.Request, error) {
	sent, err := prepare(req)
	if err != nil {
		return nil, err
	}
	// Going through the packed form keeps the two forms from drifting apart.
	buffer := pack(sent, &description)
	defer buffers.Put(buffer)
	return packed.DecodeRequest(*buffer)
}

// Marshal returns the JSON that a plugin with that description gets for req.
func Marshal(req abi.Request, description abi.Description) ([]byte, error) {
	trimmed, err := Trim(req, description)
	if err != nil {
		return nil, err
	}
	return encodeJSON(trimmed)
}

func encodeJSON(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // which would also rewrite settings and state
	if err := encoder.Encode(v); err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	return bytes.TrimSpace(out.Bytes()), nil
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// pack encodes a request into one of the buffers, which the caller puts back.
func pack(req abi.Request, description *abi.Description) *[]byte {
	buffer := buffers.Get().(*[]byte)
	*buffer = packed.AppendRequest((*buffer)[:0], req, withSettings(description, req.Header().Settings))
	return buffer
}

// prepare returns a copy of req with its header and signals normalized, so that both wire forms
// carry the same values.
func prepare(req abi.Request) (abi.Request, error) {
	sent := shallowCopy(req)
	h := sent.Header()
	h.ABI = abi.Version
	h.Settings, h.State = normalizeJSON(h.Settings), normalizeJSON(h.State)
	if h.Settings != nil && !json.Valid(h.Settings) {
		return nil, errorf(ReasonInvalidSettings, "the settings are not valid JSON")
	}
	if h.State != nil && !json.Valid(h.State) {
		return nil, errorf(ReasonFailed, "the stored state is not valid JSON")
	}
	h.Signals = finite(h.Signals)
	items := Items(sent)
	for i := range items {
		if len(items[i].Signals) > 0 && !allFinite(items[i].Signals) {
			sent = CopyRequest(sent)
			for rest, j := Items(sent), i; j < len(rest); j++ {
				rest[j].Signals = finite(rest[j].Signals)
			}
			break
		}
	}
	return sent, nil
}

// finite returns a copy of signals with an error in place of each value that JSON cannot carry.
func finite(signals map[string]abi.Signal) map[string]abi.Signal {
	signals = maps.Clone(signals)
	for name, s := range signals {
		if !isFinite(s.Value) {
			signals[name] = abi.Signal{Error: fmt.Sprintf("the value is %v", *s.Value), SampledAt: s.SampledAt}
		}
	}
	return signals
}

func allFinite(signals map[string]abi.Signal) bool {
	for _, s := range signals {
		if !isFinite(s.Value) {
			return false
		}
	}
	return true
}

func isFinite(v *float64) bool { return v == nil || !math.IsNaN(*v) && !math.IsInf(*v, 0) }

// normalizeJSON returns settings or state as a plugin gets them: compact, and nil in place of null.
func normalizeJSON(raw json.RawMessage) json.RawMessage {
	raw = compact(raw)
	if len(raw) == 0 || string(raw) == "null" {
		return nil
	}
	return raw
}

// compact removes the white space from JSON and replaces bytes that are not UTF-8. It returns
// invalid JSON unchanged.
func compact(raw json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	if len(raw) == 0 || json.Compact(&out, raw) != nil {
		return raw
	}
	return bytes.ToValidUTF8(out.Bytes(), []byte("\uFFFD"))
}

// Timeless returns a shallow copy of req without its time and state. Two requests
// that are then equal ask the same question.
func Timeless(req abi.Request) abi.Request {
	timeless := shallowCopy(req)
	h := timeless.Header()
	*h = abi.Common{Workload: h.Workload, Settings: compact(h.Settings), Signals: h.Signals}
	return timeless
}

// Items returns the items of a request, or nil for a request to allocate.
func Items(req abi.Request) []abi.Item {
	switch req := req.(type) {
	case *abi.SelectRequest:
		return req.Items
	case *abi.JudgeRequest:
		return req.Items
	}
	return nil
}

// shallowCopy returns a request whose header can be changed.
func shallowCopy(req abi.Request) abi.Request {
	switch r := req.(type) {
	case *abi.AllocateRequest:
		return new(*r)
	case *abi.SelectRequest:
		return new(*r)
	case *abi.JudgeRequest:
		return new(*r)
	}
	panic(fmt.Sprintf("%T is not a request of package abi", req))
}
