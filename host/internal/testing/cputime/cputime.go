//go:build unix

// Package cputime is the clock of tests and benchmarks. A busy machine hardly
// inflates it, and it counts the garbage collector's work on other threads.
package cputime

import (
	"syscall"
	"testing"
	"time"
)

// Used returns the CPU time that the process has used so far.
func Used(tb testing.TB) time.Duration {
	tb.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		tb.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Loop runs the benchmark's loop, and reports and returns the CPU time of one step.
func Loop(b *testing.B, step func()) time.Duration {
	b.Helper()
	start := Used(b)
	for b.Loop() {
		step()
	}
	cost := (Used(b) - start) / time.Duration(b.N)
	b.ReportMetric(float64(cost), "cpu-ns/op")
	return cost
}
