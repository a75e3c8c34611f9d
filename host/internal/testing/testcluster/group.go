package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
)

// A process that is killed cannot clean up, and macOS has no parent-death signal.
// What does happen everywhere is that its pipes close, so two small shells wait
// for that. The killer leads the children's process group and reads a pipe that
// only this process holds. The sweeper reads a pipe that the children hold as well,
// so it runs when nothing can write to the folder any more.
const (
	killerScript  = `trap '' HUP INT TERM; read -r _; kill -s KILL 0`
	sweeperScript = `trap '' HUP INT TERM; read -r _; exec rm -rf -- "$1"`
)

// group is a set of processes and a temporary folder that cannot outlive this
// process. The child processes are out of reach of the terminal's Ctrl-C, so that their
// owner decides what it means.
type group struct {
	dir             string
	killer, sweeper *guard

	mu       sync.Mutex
	closed   bool
	children sync.WaitGroup
}

// guard is a shell that acts once every copy of its pipe is closed.
type guard struct {
	cmd  *exec.Cmd
	pipe *os.File
}

func newGroup() (*group, error) {
	dir, err := os.MkdirTemp("", "tack-cluster-")
	if err != nil {
		return nil, err
	}
	sweeper, err := startGuard(sweeperScript, dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	killer, err := startGuard(killerScript)
	if err != nil {
		return nil, errors.Join(err, sweeper.trigger())
	}
	return &group{dir: dir, killer: killer, sweeper: sweeper}, nil
}

func startGuard(script string, args ...string) (*guard, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	args = append([]string{"-c", script, "tack-cluster-guard"}, args...)
	cmd := exec.Command("/bin/sh", args...) //nolint:noctx // The guard must outlive every context.
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	cmd.Stdin = r
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start a clean-up shell: %w", err), w.Close())
	}
	return &guard{cmd: cmd, pipe: w}, nil
}

func (g *guard) trigger() error {
	return errors.Join(g.pipe.Close(), g.cmd.Wait())
}

// close ends the child processes and removes the folder, just as a crash would.
func (g *group) close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil
	}
	g.closed = true
	// In case someone has ended the killer. Until it is waited for, its process
	// group ID cannot be anyone else's.
	_ = syscall.Kill(-g.killer.cmd.Process.Pid, syscall.SIGKILL)
	_ = g.killer.trigger() // It always dies of the signal.
	g.children.Wait()
	if err := g.sweeper.trigger(); err != nil {
		return os.RemoveAll(g.dir)
	}
	return nil
}

// command is a program to run in a group. Its name is that of its log.
type command struct {
	name, program string
	args, env     []string
	dir           string
}

func (g *group) run(c command) (*Process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil, fmt.Errorf("start %s: the cluster is stopped", c.name)
	}
	p := &Process{Log: filepath.Join(g.dir, c.name+".log"), name: c.name, done: make(chan struct{})}
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	p.cmd = exec.Command(c.program, c.args...) //nolint:noctx // The group ends it.
	p.cmd.Env, p.cmd.Dir = c.env, c.dir
	p.cmd.Stdout, p.cmd.Stderr = log, log
	p.cmd.ExtraFiles = []*os.File{g.sweeper.pipe}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.killer.cmd.Process.Pid}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", c.name, err)
	}
	// This also keeps g reachable: if it were collected, its pipes would close.
	g.children.Go(func() {
		_ = p.cmd.Wait() // ProcessState has the outcome.
		close(p.done)
	})
	return p, nil
}

// runToEnd runs a command in a group of its own, so that neither its children nor
// its temporary files survive an interruption.
func runToEnd(ctx context.Context, c command) (err error) {
	g, err := newGroup()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, g.close()) }()
	c.env = append(append(os.Environ(), "TMPDIR="+g.dir), c.env...)
	p, err := g.run(c)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-p.done:
	}
	if p.cmd.ProcessState.Success() {
		return nil
	}
	return p.Err()
}
