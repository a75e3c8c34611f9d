package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/prometheus/procfs"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tack.dev/tack/host/api/v1alpha1"
)

const (
	// spinner is a plugin that times out for the workloads whose settings say so, and
	// spinnerDir is where make builds it.
	spinner    = "spinner"
	spinnerDir = "bin/host/internal/tools/benchcluster/testdata"

	healthySize = 20
)

// neighbours rolls a StatefulSet alone, and beside others that make its plugin time out.
func (b *bench) neighbours(ctx context.Context) error {
	tack, err := b.startTack(ctx, "--plugin-dir", spinnerDir)
	if err != nil {
		return err
	}
	if err := b.install(ctx, tack, spinner); err != nil {
		return err
	}
	healthy, err := b.launch(ctx, tack, underSpinner("roll"), 1, healthySize)
	if err != nil {
		return err
	}
	for _, n := range []int{20, 100} {
		if err := healthy.rollBeside(ctx, n); err != nil {
			return err
		}
	}
	return errors.Join(b.plugins().Delete(ctx, spinner, metav1.DeleteOptions{}), healthy.retire(ctx))
}

func underSpinner(mode string) *kind {
	k := *tackStatefulSet
	k.spec = func(name string, pods int) fields {
		spec := statefulSetSpec(name, pods)
		spec["plugins"] = []fields{{"name": spinner, "settings": fields{"mode": mode}}}
		return spec
	}
	return &k
}

// rollBeside measures a rollout four times:
//
//  1. Alone.
//  2. Just as n others start rollouts that their plugin holds at once. That shows
//     what their writes cost, on an API server that shares this machine.
//  3. Just as they start rollouts for which the plugin times out.
//  4. While Tack goes on calling the plugin for them.
//
// Each round has new neighbours, so that the manager knows nothing of them.
func (f *fleet) rollBeside(ctx context.Context, n int) error {
	var alone, control, starting, lasting []cost
	for range f.rounds {
		others, err := f.launch(ctx, f.owner, underSpinner("hold"), n, 1)
		if err != nil {
			return err
		}
		roll := func(into *[]cost, name string) error {
			spent, err := f.rollOnce(ctx, name)
			*into = append(*into, spent)
			return err
		}
		for _, step := range []func() error{
			func() error { return pause(ctx, aftermath) },
			func() error { return roll(&alone, "alone") },
			func() error { return others.startRollouts(ctx, "hold") },
			func() error { return roll(&control, fmt.Sprintf("as %d start and hold", n)) },
			func() error { return others.startRollouts(ctx, "spin") },
			func() error { return roll(&starting, fmt.Sprintf("as %d start and time out", n)) },
			func() error { return others.awaitTimeouts(ctx) },
			func() error { return roll(&lasting, fmt.Sprintf("beside %d that time out", n)) },
			func() error { return others.verify(ctx, firstImage) },
			func() error { return others.remove(ctx) },
		} {
			if err := step(); err != nil {
				return err
			}
		}
	}
	add := func(figure string, costs []cost) {
		f.table.beside(rowNeighbours, fmt.Sprintf(figure, n), median(costs).elapsed, median(alone).elapsed, 2)
	}
	add("beside %d that time out, s", lasting)
	add("as %d start and time out, s", starting)
	add("as %d start, with no timeout, s", control)
	return f.sayLoad()
}

// startRollouts changes the image and the plugin's mode in one write, and does not wait.
func (f *fleet) startRollouts(ctx context.Context, mode string) error {
	return f.patch(ctx, map[string]string{
		imagePath: strconv.Quote("example.com/app:" + mode), "/spec/plugins/0/settings/mode": strconv.Quote(mode),
	})
}

// awaitTimeouts waits until every workload's status blames the plugin, and at least
// one has timed out.
func (f *fleet) awaitTimeouts(ctx context.Context) error {
	return f.awaitAll(ctx, "held by their plugin", func(workloads []*unstructured.Unstructured) bool {
		reasons := map[any]int{}
		for _, workload := range workloads {
			reasons[condition(workload, v1alpha1.ConditionStrategyReady)["reason"]]++
		}
		timedOut := reasons[v1alpha1.ReasonPluginTimedOut]
		return timedOut > 0 && timedOut+reasons[v1alpha1.ReasonPluginBusy] == f.size
	})
}

// sayLoad reports how busy the machine is, on which times by the wall clock depend.
func (b *bench) sayLoad() error {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return err
	}
	load, err := proc.LoadAvg()
	if err == nil {
		b.say("The load average of the last minute is %.1f.", load.Load1)
	}
	return err
}
