package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"tack.dev/tack/host/internal/testing/testcluster"
)

// aftermath is how long measuring continues after the work is done, to include
// late events and status writes.
const aftermath = time.Second

// usage is what the kernel has counted for a process.
type usage struct {
	// cpu is user and system time, in seconds.
	cpu float64
	// resident is in MiB.
	resident float64
}

func readUsage(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	stat, err := process.Stat()
	return usage{cpu: stat.CPUTime(), resident: float64(stat.ResidentMemory()) / (1 << 20)}, err
}

// cost is the resources that a contender spent on some work.
type cost struct {
	// cpu and elapsed are in seconds.
	cpu, elapsed float64
	// writes include events, dry runs and refused requests, but not the lease.
	writes, conflicts float64
}

// measure runs the work, and says what it cost.
func (b *bench) measure(ctx context.Context, c *contender, name string, work func() error) (cost, error) {
	writesBefore, errWrites := b.cluster.Writes(ctx, c.user)
	before, errUsage := readUsage(c.process.PID())
	if err := errors.Join(errWrites, errUsage); err != nil {
		return cost{}, err
	}
	endProfiles := b.profile(ctx, c, name)
	started := time.Now()
	if err := work(); err != nil {
		return cost{}, err
	}
	elapsed := time.Since(started)

	errPause := pause(ctx, aftermath)
	after, errUsage := readUsage(c.process.PID())
	writes, errWrites := b.cluster.Writes(ctx, c.user)
	if err := errors.Join(errPause, errUsage, errWrites, endProfiles(), c.process.Err()); err != nil {
		return cost{}, err
	}
	spent, details := countWrites(writes[len(writesBefore):])
	spent.cpu, spent.elapsed = after.cpu-before.cpu, elapsed.Seconds()
	b.say("%s, %s: %.1f s, %.2f s of CPU, %.0f MiB, %.0f writes%s",
		name, c.name, spent.elapsed, spent.cpu, after.resident, spent.writes, details)
	return spent, nil
}

// countWrites counts the writes, and lists them by verb, resource and outcome.
func countWrites(writes []testcluster.Write) (spent cost, details string) {
	sorts := map[string]int{}
	for _, write := range writes {
		if write.Resource == "leases" {
			continue
		}
		spent.writes++
		if write.Code == http.StatusConflict && !write.DryRun {
			spent.conflicts++
		}
		sort := write.Verb + " " + path.Join(write.Resource, write.Subresource)
		if write.DryRun {
			sort += " (dry run)"
		} else if write.Code >= http.StatusBadRequest {
			sort += fmt.Sprintf(" (%d)", write.Code)
		}
		sorts[sort]++
	}
	var list strings.Builder
	for _, sort := range slices.Sorted(maps.Keys(sorts)) {
		fmt.Fprintf(&list, "; %d %s", sorts[sort], sort)
	}
	return spent, list.String()
}

// median returns the median of each figure. For an even count, it takes the higher middle value.
func median(costs []cost) cost {
	of := func(figure func(cost) float64) float64 {
		values := make([]float64, len(costs))
		for i, c := range costs {
			values[i] = figure(c)
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	return cost{
		cpu:       of(func(c cost) float64 { return c.cpu }),
		elapsed:   of(func(c cost) float64 { return c.elapsed }),
		writes:    of(func(c cost) float64 { return c.writes }),
		conflicts: of(func(c cost) float64 { return c.conflicts }),
	}
}
