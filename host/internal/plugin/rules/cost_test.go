package rules_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// quadratic looks at every item for each item.
const quadratic = "!items.exists(i, i.node == item.name)"

func TestACostlyRuleFails(t *testing.T) {
	cases := map[string]struct {
		setting, expression string
		limits              sandbox.Limits
		want                string
	}{
		"a loop for each item": {
			"where", quadratic, patient,
			"PluginFailed: where: `" + quadratic + "` takes the decision over the cost limit of 10000000",
		},
		"in groupBy, where other errors may be passed over": {"groupBy", quadratic, patient, "over the cost limit"},
		"an error that || would absorb":                     {"where", quadratic + " || true", patient, "cost limit"},
		"a search for each item": {
			"where", "item.node in items.map(i, i.name)", patient, "over the cost limit",
		},
		"a time zone in a loop": {
			"where", "[1, 2, 3, 4, 5, 6, 7, 8].all(n, item.created.getHours('UTC') + n > 0 && " +
				"(item.created + duration(string(n) + 's')).getHours('UTC') > 0)", patient, "over the cost limit",
		},
		"a string that keeps growing": {
			"where", "[item.name]" + strings.Repeat(".map(s, s+s+s+s+s+s+s+s)", 8) + "[0] != ''", patient,
			"joins a string of more than 4096 bytes",
		},
		"a long match": {
			"where", "item.annotations['long'].matches('a{900}b')", patient, "has a call that costs more than",
		},
		"the time limit": {
			"where", quadratic, sandbox.Limits{Timeout: sandbox.MinTimeout},
			"PluginTimedOut: the call timed out after 1ms",
		},
		"the memory limit": {
			"where", "size(items + items + [item]) > 0",
			sandbox.Limits{Timeout: sandbox.MaxTimeout, Memory: sandbox.MinMemory}, "memory limit of 1 MiB",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var calls []guest.Call
			plugin, _ := load(t, guest.Options{
				Limits: tc.limits, Observe: func(c guest.Call) { calls = append(calls, c) },
			})
			req := fleet(one(tc.setting, tc.expression), 5000)
			req.Items[0].Annotations = map[string]string{"long": strings.Repeat("a", 200_000)}
			if got := ask(t.Context(), plugin, req); !strings.Contains(got, tc.want) {
				t.Errorf("got %.300q, want %q", got, tc.want)
			}
			if len(calls) != 2 || calls[0].Failure != "" || calls[1].Export != "select" || calls[1].Failure == "" {
				t.Errorf("the metrics got %+v, want a validation and a failed select", calls)
			}
		})
	}
}

func TestWhatIsTheSameForEveryItemIsPaidForOnce(t *testing.T) {
	plugin, _ := load(t, guest.Options{Limits: patient})
	settings := one("where", "items.all(i, i.available && now.getHours('Asia/Tokyo') == 18) && item.ordinal == 7")
	if got := ask(t.Context(), plugin, fleet(settings, 50_000)); got != "pod-7 +60s" {
		t.Errorf("got %.300q", got)
	}
}

func TestALongDecisionWaitsForItsTurnAndAShortOneDoesNot(t *testing.T) {
	plugin, box := load(t, guest.Options{Limits: patient})
	woken := make(chan struct{}, 1)
	// A background caller queues for every long call, so the test needs no second one to hold the turn.
	caller := box.NewCaller(sandbox.CallerOptions{Background: true, Wake: func() { woken <- struct{}{} }})
	defer caller.Release()
	ctx, long := caller.Context(t.Context()), fleet(one("where", quadratic), 700)
	if _, err := plugin.Decide(ctx, long); !errors.Is(err, sandbox.ErrBusy) {
		t.Fatalf("got %v, want ErrBusy", err)
	}
	other := box.NewCaller(sandbox.CallerOptions{Wake: func() {}})
	if got := ask(other.Context(t.Context()), plugin, fleet(one("where", "item.ready"), 2)); got != "pod-0 pod-1" {
		t.Errorf("another workload got %q", got)
	}
	<-woken
	if resp, err := plugin.Decide(ctx, long); err != nil || len(resp.(*abi.SelectResponse).Names) != 700 {
		t.Errorf("in its turn, the call gave %v", err)
	}
}

func TestACancelledDecisionIsNotThePluginsFault(t *testing.T) {
	plugin, _ := load(t, guest.Options{Limits: patient})
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	<-ctx.Done()
	if _, err := plugin.Decide(ctx, fleet(one("where", quadratic), 5000)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
