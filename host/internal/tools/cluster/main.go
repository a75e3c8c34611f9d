// Command cluster runs a local cluster with Tack on it until it is interrupted.
// It is what "make cluster" runs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/testing/testcluster/playground"
)

const instructions = `
The cluster is up, with nine simulated nodes in three zones, and Tack's manager.
In another terminal, from this folder:

  export KUBECONFIG=%s
  export PATH=%s:"$PATH"

  kubectl get nodes -L topology.kubernetes.io/zone,%s
  kubectl apply -f examples/bundled-plugins.yaml -f examples/rollout-group.yaml
  tack rollout status rg/ingester --watch
  kubectl set image statefulsets.apps -l app=ingester ingester=example.com/ingester:v2
  tack rollout status rg/ingester --watch

The manager's log is %s.
Ctrl-C stops the cluster and removes its files.
`

func main() {
	installOnly := flag.Bool("install-only", false, "install the cluster's programs if they are missing, and exit")
	flag.Parse()
	playground.Main(func(ctx context.Context) error {
		if *installOnly {
			return testcluster.Install(ctx, os.Stderr)
		}
		return run(ctx)
	})
}

func run(ctx context.Context) (err error) {
	fmt.Println("Starting the cluster.")
	p, err := playground.Start(ctx, "--plugin-dir", "bin/plugins")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()

	tools, err := linkTools(p)
	if err != nil {
		return err
	}
	fmt.Printf(instructions, shellQuote(p.Kubeconfig), shellQuote(tools), playground.LabelCapacity, p.Manager.Log)
	for p.Err() == nil {
		select {
		case <-ctx.Done():
			fmt.Println("\nStopping the cluster.")
			return nil
		case <-time.After(time.Second):
		}
	}
	return p.Err()
}

// linkTools returns a folder with just tack and kubectl, to put on PATH.
func linkTools(p *playground.Playground) (string, error) {
	dir := filepath.Join(p.Dir(), "bin")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	for _, program := range []string{playground.Tack, p.KubectlPath} {
		target, err := filepath.Abs(program)
		if err != nil {
			return "", err
		}
		if err := os.Symlink(target, filepath.Join(dir, filepath.Base(program))); err != nil {
			return "", err
		}
	}
	return dir, nil
}

func shellQuote(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
