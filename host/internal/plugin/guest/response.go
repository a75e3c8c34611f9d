package guest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/util/text"
)

// decodeObject reads a guest's output, which must be one JSON object.
func decodeObject(output []byte, into any) error {
	output = bytes.TrimSpace(output)
	if len(output) == 0 {
		return errors.New("the plugin wrote no answer")
	}
	if output[0] != '{' {
		return fmt.Errorf("the answer is not a JSON object: it starts with %.40q", output)
	}
	err := json.Unmarshal(output, into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("in the answer, %s has a JSON %.40s where %s belongs",
			mismatch.Field, mismatch.Value, noun(mismatch.Type))
	}
	if err != nil {
		return fmt.Errorf("the answer is not valid JSON: %w", err)
	}
	return nil
}

// noun names a type of package abi for an author who may not know Go.
func noun(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int:
		return "a whole number"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	default:
		return "an object"
	}
}

func decodeResponse(output []byte, resp abi.Response) error {
	if err := decodeObject(output, resp); err != nil {
		return err
	}
	if _, ok := resp.(*abi.AllocateResponse); ok {
		return json.Unmarshal(output, &struct {
			Sizes strictSizes `json:"sizes"`
		}{})
	}
	return nil
}

// strictSizes rejects two mistakes that decoding into a map would hide: a repeated name, where the
// last value would win, and a null, which would empty a subset. JavaScript writes NaN as null.
type strictSizes struct{}

func (*strictSizes) UnmarshalJSON(object []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return err
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return err
		}
		size, err := decoder.Token()
		switch {
		case err != nil:
			return err
		case size == nil:
			return fmt.Errorf("the size of subset %.253q is null", name)
		case seen[name]:
			return fmt.Errorf("the answer gives subset %.253q two sizes", name)
		}
		seen[name] = true
	}
	return nil
}

// normalize makes a response the same whichever wire form carried it, and safe to use.
func normalize(resp abi.Response) {
	remarks := func(reason *string, state *json.RawMessage, requeue *int) {
		*reason = text.Clean(*reason, abi.MaxReasonBytes)
		*state = compact(*state)
		*requeue = min(*requeue, math.MaxInt32) // more would overflow a time.Duration
	}
	switch r := resp.(type) {
	case *abi.AllocateResponse:
		remarks(&r.Reason, &r.State, &r.RequeueAfterSeconds)
		if r.Sizes == nil {
			r.Sizes = map[string]int{}
		}
	case *abi.SelectResponse:
		remarks(&r.Reason, &r.State, &r.RequeueAfterSeconds)
		if r.Names == nil {
			r.Names = []string{}
		}
		if len(r.Actions) == 0 {
			r.Actions = nil
		}
	case *abi.JudgeResponse:
		remarks(&r.Reason, &r.State, &r.RequeueAfterSeconds)
	}
}
