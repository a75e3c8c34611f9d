package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/testing/testcluster/playground"
)

const (
	frameInterval = 100 * time.Millisecond
	indent        = "   "
)

// stage is what scenes play on: they run a user's commands, follow the pods and
// report what they have checked.
type stage struct {
	playground *playground.Playground
	client     client.Client
	screen     *screen.Screen
	// pods records the pods of the workload that is being shown.
	pods *recorder
	// installed has the names of the plugins that scenes have installed.
	installed map[string]bool
}

func newStage(p *playground.Playground, out *screen.Screen) (*stage, error) {
	c, err := client.New(p.Config, client.Options{Scheme: stored.NewScheme()})
	return &stage{playground: p, client: c, screen: out, installed: map[string]bool{}}, err
}

// run shows a tack or kubectl command, runs it and shows its output.
func (s *stage) run(ctx context.Context, program string, args ...string) error {
	shown := []string{"$", program}
	for _, arg := range args {
		if strings.ContainsAny(arg, ` "{[`) {
			arg = "'" + arg + "'"
		}
		shown = append(shown, arg)
	}
	s.screen.Say(screen.Cyan, indent+strings.Join(shown, " "))
	output, err := s.playground.Exec(ctx, program, args...)
	for line := range strings.Lines(string(output)) {
		s.screen.Say(screen.Dim, indent+strings.TrimSpace(line))
	}
	return err
}

// patch has kubectl apply operations of a JSON patch.
func (s *stage) patch(ctx context.Context, kind, name string, operations ...string) error {
	return s.run(ctx, "kubectl", "patch", kind, name, "--type=json", "-p", "["+strings.Join(operations, ",")+"]")
}

// imageOperation sets the first image of the pod template at a path.
func imageOperation(template, name, version string) string {
	return fmt.Sprintf(`{"op":"replace","path":"%s/spec/containers/0/image","value":"example.com/%s:%s"}`,
		template, name, version)
}

// install installs one of the shipped plugins.
func (s *stage) install(ctx context.Context, plugin string) error {
	s.installed[plugin] = true
	return s.run(ctx, "tack", "plugin", "install", plugin, "bin/plugins/"+plugin+".wasm")
}

func (s *stage) get(ctx context.Context, name string, into client.Object) error {
	return s.client.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: name}, into)
}

// deploy applies the manifest of a workload whose pods have the label app=name. The
// stage then shows those pods, in one row for each value of rowLabel.
func (s *stage) deploy(ctx context.Context, manifest, name, rowLabel string) (err error) {
	s.stopWatching()
	s.pods, err = record(ctx, s.playground.Client, "app="+name, rowLabel)
	if err != nil {
		return err
	}
	return s.run(ctx, "kubectl", "apply", "-f", manifest)
}

func (s *stage) stopWatching() {
	if s.pods != nil {
		s.pods.stop()
	}
}

// follow draws the pods, over a line of status, until look reports done. look is
// given the pods as they are drawn. follow fails if the watch on the pods has broken.
func (s *stage) follow(ctx context.Context, look func(snapshot) (status string, done bool, err error)) error {
	defer s.screen.Keep()
	for {
		history, err := s.pods.history()
		if err != nil {
			return err
		}
		pods := history[len(history)-1]
		status, done, err := look(pods)
		if err != nil {
			return err
		}
		s.draw(pods, status)
		if done {
			return nil
		}
		if err := s.playground.Err(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up at %q: %w", status, ctx.Err())
		case <-time.After(frameInterval):
		}
	}
}

func (s *stage) draw(pods snapshot, status string) {
	rows := map[string][]screen.Pod{}
	for _, p := range pods {
		rows[p.row] = append(rows[p.row], screen.Pod{Version: p.version, Ready: p.ready, Terminating: p.terminating})
	}
	s.screen.Draw(append(s.screen.Rows(indent, rows), s.screen.Paint(screen.Bold, indent+status)))
}

// checked reports something that the scene has found to be true.
func (s *stage) checked(format string, args ...any) {
	s.screen.Say(screen.Green, indent+"✓ "+fmt.Sprintf(format, args...))
}
