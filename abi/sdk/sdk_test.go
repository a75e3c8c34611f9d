package sdk_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

type settings struct {
	Pause sdk.Duration `json:"pause"`
	Steps []int        `json:"steps"`
}

func TestSettings(t *testing.T) {
	minute := sdk.Duration{Duration: time.Minute}
	for name, tc := range map[string]struct {
		given string
		want  settings
		err   string
	}{
		"absent settings are the defaults": {given: ``, want: settings{minute, []int{1, 2}}},
		"null leaves a default":            {given: `{"pause":null}`, want: settings{minute, []int{1, 2}}},
		"a setting replaces its default":   {given: `{"steps":[5]}`, want: settings{minute, []int{5}}},
		"a duration has units": {
			given: `{"pause":"1h30m"}`, want: settings{sdk.Duration{Duration: 90 * time.Minute}, []int{1, 2}},
		},
		"zero needs no unit": {given: `{"pause":0}`, want: settings{Steps: []int{1, 2}}},
		"another number does": {
			given: `{"pause":5}`, err: `setting "pause": expected a duration such as "90s" or "10m", got 5`,
		},
		"a duration is not negative": {
			given: `{"pause":"-1s"}`, err: `setting "pause": expected a duration such as "90s" or "10m", got "-1s"`,
		},
		"an unknown field is named": {
			given: `{"paws":"1s"}`, err: `unknown setting "paws"; this plugin has pause, steps`,
		},
		"a wrong type is named":     {given: `{"steps":3}`, err: `setting "steps": expected a list, got number`},
		"settings are an object":    {given: `[]`, err: `settings: expected an object, got array`},
		"Validate guards the hooks": {given: `{"steps":[]}`, err: `steps is empty`},
	} {
		t.Run(name, func(t *testing.T) {
			var got settings
			plugin := sdk.Plugin[settings]{
				Defaults: func() settings { return settings{minute, []int{1, 2}} },
				Validate: func(s settings) error {
					if len(s.Steps) == 0 {
						return errors.New("steps is empty")
					}
					return nil
				},
				Judge: func(_ *abi.JudgeRequest, s settings) (abi.JudgeResponse, error) {
					got = s
					return abi.JudgeResponse{}, nil
				},
			}
			message := ""
			if _, err := plugin.Decide(&abi.JudgeRequest{Common: abi.Common{Settings: []byte(tc.given)}}); err != nil {
				message = err.Error()
			}
			if message != tc.err || !reflect.DeepEqual(got, tc.want) {
				t.Errorf("got %v and %q, want %v and %q", got, message, tc.want, tc.err)
			}
		})
	}
}

func TestMistakesInNestedSettings(t *testing.T) {
	type step struct {
		Size uint         `json:"size"`
		Soak sdk.Duration `json:"soak"`
		Then *step        `json:"then"`
	}
	type nested struct {
		Zones map[string][]step `json:"zones"`
	}
	plugin := sdk.Plugin[nested]{Judge: func(*abi.JudgeRequest, nested) (abi.JudgeResponse, error) {
		return abi.JudgeResponse{}, nil
	}}
	for given, want := range map[string]string{
		`{"zones": {"a": [{"sise": 1}]}}`:  `unknown setting "sise"; this plugin has zones (size, soak, then)`,
		`{"zones": {"a": [{"size": -1}]}}`: `setting "zones.size": expected a whole number from 0, got number -1`,
	} {
		if _, err := plugin.Decide(&abi.JudgeRequest{Common: abi.Common{Settings: []byte(given)}}); err == nil ||
			err.Error() != want {
			t.Errorf("%s gave %v, want %q", given, err, want)
		}
	}
}

func TestSecondsNeverWakesEarlyOrNotAtAll(t *testing.T) {
	for wait, want := range map[time.Duration]int{
		-time.Hour: 1, 0: 1, time.Second: 1, time.Second + 1: 2, time.Minute: 60,
	} {
		if got := sdk.Seconds(wait); got != want {
			t.Errorf("Seconds(%v) = %d, want %d", wait, got, want)
		}
	}
}

// A judge that holds each rollout for a while after it is first asked.
func Example() {
	type settings struct {
		Wait sdk.Duration `json:"wait"`
	}
	plugin := sdk.Plugin[settings]{
		Name: "wait",
		Judge: func(req *abi.JudgeRequest, s settings) (abi.JudgeResponse, error) {
			until, err := sdk.DecodeState[time.Time](req)
			if err != nil {
				return abi.JudgeResponse{}, err
			}
			if until.IsZero() {
				until = req.Now.Add(s.Wait.Duration)
			}
			if !req.Now.Before(until) {
				return abi.JudgeResponse{Verdict: abi.VerdictProceed}, nil
			}
			return abi.JudgeResponse{
				Verdict:             abi.VerdictHold,
				State:               sdk.EncodeState(until),
				RequeueAfterSeconds: sdk.Seconds(until.Sub(req.Now)),
			}, nil
		},
	}
	sdk.Register(plugin) // in a real plugin, from init

	req := &abi.JudgeRequest{Common: abi.Common{Now: time.Unix(0, 0), Settings: []byte(`{"wait": "10m"}`)}}
	for range 3 {
		resp, _ := plugin.Decide(req)
		fmt.Println(resp.(*abi.JudgeResponse).Verdict, resp.Remarks().RequeueAfterSeconds)
		req.Now, req.State = req.Now.Add(5*time.Minute), resp.Remarks().State
	}
	// Output:
	// hold 600
	// hold 300
	// proceed 0
}
