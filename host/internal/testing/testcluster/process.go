package testcluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Process is a program that ends with its cluster.
type Process struct {
	// Log is the path of the file with its standard output and error.
	Log string

	name string
	cmd  *exec.Cmd
	done chan struct{}
}

// PID returns the process's ID.
func (p *Process) PID() int {
	return p.cmd.Process.Pid
}

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} {
	return p.done
}

// Err is nil while the process runs. After that it says how the process ended,
// and quotes the end of its log.
func (p *Process) Err() error {
	select {
	case <-p.done:
		return fmt.Errorf("%s ended (%s); its last output:\n%s", p.name, p.cmd.ProcessState, p.Tail())
	default:
		return nil
	}
}

// Tail returns the last lines of the log.
func (p *Process) Tail() string {
	const maxLines = 20
	log, err := os.ReadFile(p.Log)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-maxLines):], "\n")
}

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) error {
	return p.cmd.Process.Signal(signal)
}

// Kill ends the process as a crash would, and waits for that.
func (p *Process) Kill() error {
	if err := p.cmd.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("kill %s: %w", p.name, err)
	}
	<-p.done
	return nil
}
