// Command demo shows Tack at work on a local cluster, and checks what it shows.
// It is what "make demo" runs. Its arguments name the parts to play, and it plays all by default.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/testing/testcluster/playground"
)

// sceneTimeout is generous, as it only has to end a demo that is stuck.
const sceneTimeout = 3 * time.Minute

func main() {
	playground.Main(run)
}

func run(ctx context.Context) (err error) {
	scenes, err := pick(os.Args[1:])
	if err != nil {
		return err
	}
	started := time.Now()
	out := screen.New(os.Stdout)
	out.Say(screen.Bold, "Starting a real Kubernetes control plane, nine simulated nodes and Tack.")
	p, err := playground.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	s, err := newStage(p, out)
	if err != nil {
		return err
	}
	defer s.stopWatching()

	for i, scene := range scenes {
		out.Say(screen.Plain, "")
		out.Say(screen.Bold, fmt.Sprintf("%d. %s", i+1, scene.title))
		sceneCtx, cancel := context.WithTimeout(ctx, sceneTimeout)
		err := scene.play(sceneCtx, s)
		cancel()
		if err != nil {
			return fmt.Errorf("%s: %w\n\nThe end of the manager's log:\n%s", scene.title, err, p.Manager.Tail())
		}
	}
	out.Say(screen.Plain, "")
	out.Say(screen.Bold, fmt.Sprintf("All checks passed in %.0f s. Run \"make cluster\" to try it yourself.",
		time.Since(started).Seconds()))
	return nil
}
