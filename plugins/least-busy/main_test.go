package main

import (
	"fmt"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/host/plugintest"
)

func TestCases(t *testing.T) {
	t.Run("native", func(t *testing.T) { plugintest.RunCasesNatively(t, "cases", plugin.Decide) })
	t.Run("sandbox", func(t *testing.T) { plugintest.Load(t, plugintest.Build(t, ".")).RunCases(t, "cases") })
}

func TestMoreOverduePodsThanTheStateHoldsAllGo(t *testing.T) {
	now := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	req := &abi.SelectRequest{Purpose: abi.PurposeRemove, Budget: 900, Common: abi.Common{
		Now: now, State: sdk.EncodeState(wait{Since: now.Add(-time.Hour), Asked: now}),
	}}
	for i := range 1000 {
		req.Items = append(req.Items, abi.Item{Name: fmt.Sprint("worker-", i), Candidate: true, Ready: true})
	}
	resp, err := choose(req, settings{MaxWait: sdk.Duration{Duration: time.Hour}})
	if err != nil || len(resp.Names) != 900 || len(resp.State) > abi.MaxStateBytes {
		t.Errorf("got %d names and %d bytes of state (%v)", len(resp.Names), len(resp.State), err)
	}
}
