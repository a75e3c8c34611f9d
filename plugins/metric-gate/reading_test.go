package main

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
)

func TestAnErrorNeitherPassesNorAborts(t *testing.T) {
	gate := settings{Signals: map[string]bounds{"lag": {Max: new(8.0), MinRatio: new(0.5), MaxRatio: new(1.5)}}}
	rapid.Check(t, func(t *rapid.T) {
		req := &abi.JudgeRequest{Total: rapid.IntRange(1, 6).Draw(t, "pods")}
		for i := range req.Total {
			req.Items = append(req.Items, abi.Item{
				Name: fmt.Sprint(i), Updated: i == 0 || rapid.Bool().Draw(t, "updated"), Ready: true, Available: true,
				Signals: map[string]abi.Signal{"lag": {Value: new(float64(rapid.IntRange(0, 9).Draw(t, "lag")))}},
			})
		}
		complete, _ := judge(req, gate)
		req.Items[rapid.IntRange(0, req.Total-1).Draw(t, "void")].Signals["lag"] = abi.Signal{Error: "void"}
		got, err := judge(req, gate)
		abortsAnyway := got.Verdict == abi.VerdictAbort && complete.Verdict == abi.VerdictAbort
		if err != nil || got.Verdict != abi.VerdictHold && !abortsAnyway {
			t.Fatalf("got %+v, %v; with every sample it is %+v", got, err, complete)
		}
	})
}
