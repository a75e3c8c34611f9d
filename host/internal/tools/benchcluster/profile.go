package main

import (
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"tack.dev/tack/host/internal/testing/testcluster"
)

// profile takes CPU profiles of a contender until end is called, and then takes a
// heap profile. The length of a CPU profile must be known in advance, so profile
// takes many short profiles, which pprof can add up.
func (b *bench) profile(ctx context.Context, c *contender, name string) (end func() error) {
	if c.pprof == "" {
		return func() error { return nil }
	}
	var stop atomic.Bool
	stopped := make(chan error, 1)
	go func() {
		for !stop.Load() {
			if err := b.saveProfile(ctx, c, "profile?seconds=5", name+".cpu"); err != nil {
				stopped <- err
				return
			}
		}
		stopped <- b.saveProfile(ctx, c, "heap?gc=1", name+".heap")
	}()
	return func() error {
		stop.Store(true)
		return <-stopped
	}
}

func (b *bench) saveProfile(ctx context.Context, c *contender, which, prefix string) error {
	data, err := testcluster.ReadURL(ctx, "http://"+c.pprof+"/debug/pprof/"+which)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.profiles, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(b.profiles, prefix+time.Now().Format(".20060102T150405.000")), data, 0o600)
}
