package testcluster

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/util/wait"
)

// ownerVariable makes the test binary call ownGroupUntil instead of testing.
const ownerVariable = "TESTCLUSTER_OWNER_ENDING"

// ownGroupUntil starts a member that has a child of its own, and never cleans up.
// Their log is the file that the first argument names.
func ownGroupUntil(ending string) {
	g, err := newGroup()
	if err == nil {
		err = os.Symlink(os.Args[1], filepath.Join(g.dir, "member.log"))
	}
	if err == nil {
		_, err = g.run(command{
			name: "member", program: "/bin/sh",
			args: []string{"-c", `trap '' HUP INT TERM; sleep 3600 & echo started; wait`},
		})
	}
	if err != nil {
		panic(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // Until the test says when.
	panic(ending)
}

func TestNothingOutlivesItsOwner(t *testing.T) {
	signalGroup := func(signal syscall.Signal) func(*exec.Cmd, io.Closer) error {
		return func(owner *exec.Cmd, _ io.Closer) error { return syscall.Kill(-owner.Process.Pid, signal) }
	}
	cases := map[string]func(owner *exec.Cmd, stdin io.Closer) error{
		"a panic":         func(_ *exec.Cmd, stdin io.Closer) error { return stdin.Close() },
		"SIGTERM":         signalGroup(syscall.SIGTERM),
		"SIGKILL":         func(owner *exec.Cmd, _ io.Closer) error { return owner.Process.Kill() },
		"SIGKILL for all": signalGroup(syscall.SIGKILL),
	}
	for name, end := range cases {
		t.Run(name, func(t *testing.T) {
			// The members write to a FIFO, which ends when the last of them does.
			fifo, temp := filepath.Join(t.TempDir(), "fifo"), t.TempDir()
			must(t, syscall.Mkfifo(fifo, 0o600))
			owner := exec.CommandContext(t.Context(), os.Args[0], fifo)
			owner.Env = append(os.Environ(), ownerVariable+"="+name, "TMPDIR="+temp)
			owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			stdin, err := owner.StdinPipe()
			must(t, err)
			must(t, owner.Start())
			members, err := os.Open(fifo)
			must(t, err)
			defer members.Close()
			output := bufio.NewReader(members)
			_, err = output.ReadString('\n')
			must(t, err)

			must(t, end(owner, stdin))
			if owner.Wait() == nil {
				t.Error("the owner ended in good order")
			}
			_, err = io.Copy(io.Discard, output)
			must(t, err)
			if err := wait.PollUntilContextTimeout(t.Context(), pollInterval, patience, true,
				func(context.Context) (bool, error) {
					left, err := os.ReadDir(temp)
					return len(left) == 0, err
				}); err != nil {
				t.Errorf("the group's folder is still there: %v", err)
			}
		})
	}
}

func TestEndedProcessReportsItsLastLines(t *testing.T) {
	err := runToEnd(t.Context(), command{name: "counter", program: "/bin/sh", args: []string{"-c", "seq 100; exit 3"}})
	wantError(t, err, "counter ended (exit status 3)", "output:\n81\n", "\n100")
}
