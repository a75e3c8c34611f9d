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

// peakMemory returns the most MiB that a process has had resident.
func peakMemory(pid int) (float64, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return float64(status.VmHWM) / (1 << 20), err
}

// clusterCPU returns the CPU time of each of the cluster's own programs.
func (b *bench) clusterCPU() (map[string]float64, error) {
	cpu := map[string]float64{}
	for name, process := range b.cluster.Components() {
		used, err := readUsage(process.PID())
		if err != nil {
			return nil, err
		}
		cpu[name] = used.cpu
	}
	return cpu, nil
}

// cost is the resources that a contender spent on some work.
type cost struct {
	// cpu and elapsed are in seconds.
	cpu, elapsed float64
	// clusterCPU is that of the control plane and the simulated kubelets, without the contender's.
	clusterCPU float64
	// writes include events, dry runs and refused requests, but not the lease.
	writes, conflicts float64
}

// measure runs the work, and says what it cost.
func (b *bench) measure(ctx context.Context, c *contender, name string, work func() error) (cost, error) {
	writesBefore, errWrites := b.cluster.Writes(ctx, c.user)
	before, errUsage := readUsage(c.process.PID())
	clusterBefore, errCluster := b.clusterCPU()
	if err := errors.Join(errWrites, errUsage, errCluster); err != nil {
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
	cluster, errCluster := b.clusterCPU()
	writes, errWrites := b.cluster.Writes(ctx, c.user)
	if err := errors.Join(errPause, errUsage, errCluster, errWrites, endProfiles(), c.process.Err()); err != nil {
		return cost{}, err
	}
	spent, details := countWrites(writes[len(writesBefore):])
	spent.cpu, spent.elapsed = after.cpu-before.cpu, elapsed.Seconds()
	b.say("%s, %s: %.1f s, %.2f s of CPU, %.0f MiB, %.0f writes%s",
		name, c.name, spent.elapsed, spent.cpu, after.resident, spent.writes, details)
	var shares []string
	for _, program := range slices.Sorted(maps.Keys(cluster)) {
		cpu := cluster[program] - clusterBefore[program]
		spent.clusterCPU += cpu
		shares = append(shares, fmt.Sprintf("%s %.1f", program, cpu))
	}
	b.say("  The cluster took %.1f s of CPU: %s", spent.clusterCPU, strings.Join(shares, ", "))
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
		cpu:        of(func(c cost) float64 { return c.cpu }),
		elapsed:    of(func(c cost) float64 { return c.elapsed }),
		clusterCPU: of(func(c cost) float64 { return c.clusterCPU }),
		writes:     of(func(c cost) float64 { return c.writes }),
		conflicts:  of(func(c cost) float64 { return c.conflicts }),
	}
}
