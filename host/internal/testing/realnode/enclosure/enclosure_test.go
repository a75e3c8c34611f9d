//go:build linux && realnode

package enclosure

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain lets the test binary play a program that uses the package.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "tenant" {
		os.Exit(Main(func(context.Context) error { return nil }, func() int { return tenant(os.Args[2]) }))
	}
	os.Exit(m.Run())
}

// tenant makes the sort of mess that a node does, says so, and ends as told.
func tenant(ending string) int {
	dir := filepath.Dir(os.TempDir())
	mess := exec.CommandContext(context.Background(), "bash", "-ec", `
		mkdir "/run/$1" "/var/lib/$1" "/var/log/$1"
		mount -n -t tmpfs "$1" "/var/lib/$1"
		group=/sys/fs/cgroup/pids/pods/one
		[[ -d /sys/fs/cgroup/pids ]] || group=/sys/fs/cgroup/pods/one
		mkdir -p "$group"
		setsid sleep 600 >/dev/null 2>&1 &
		echo "$!" >"$group/cgroup.procs"`, "mess", filepath.Base(dir))
	mess.Stderr = os.Stderr
	interfaces, err := net.Interfaces()
	if err := errors.Join(err, mess.Run()); err != nil {
		panic(err)
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			panic("the enclosure has a way out: " + i.Name)
		}
	}
	fmt.Println(dir)
	switch ending {
	case "panic":
		panic("on purpose")
	case "wait":
		time.Sleep(time.Minute)
	}
	return 7
}

func TestNothingIsLeftBehind(t *testing.T) {
	cases := map[string]struct {
		ending string
		signal syscall.Signal
		status int
	}{
		"after a return": {ending: "return", status: 7},
		"after a panic":  {ending: "panic", status: 2},
		"after Ctrl-C":   {ending: "wait", signal: syscall.SIGINT, status: 1},
		"after SIGKILL":  {ending: "wait", signal: syscall.SIGKILL, status: -1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), os.Args[0], "tenant", tc.ending)
			cmd.Stderr, cmd.SysProcAttr = &stderr, &syscall.SysProcAttr{Setpgid: true}
			stdout, err := cmd.StdoutPipe()
			if err != nil {
				t.Fatal(err)
			}
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			dir, err := bufio.NewReader(stdout).ReadString('\n')
			if err != nil {
				t.Fatalf("%v: %s", cmd.Wait(), &stderr)
			}
			dir = strings.TrimSpace(dir)
			if tc.signal != 0 {
				if len(traces(t, dir)) < 2 {
					t.Error("found no folder and cgroup even while the tenant ran")
				}
				// A terminal signals the whole process group.
				if err := syscall.Kill(-cmd.Process.Pid, tc.signal); err != nil {
					t.Error(err)
				}
			}
			// The supervisor holds the output open until it has finished.
			_, _ = io.Copy(io.Discard, stdout)
			_ = cmd.Wait()
			if got := cmd.ProcessState.ExitCode(); got != tc.status {
				t.Errorf("exit status %d, want %d: %s", got, tc.status, &stderr)
			}
			if left := traces(t, dir); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

// traces lists what the machine shows of an enclosure. A cgroup cannot be removed
// while it has a process, so that covers processes too.
func traces(t *testing.T, dir string) (found []string) {
	t.Helper()
	name := filepath.Base(dir)
	for _, path := range []string{dir, "/run/" + name, "/var/lib/" + name, "/var/log/" + name} {
		if _, err := os.Stat(path); err == nil {
			found = append(found, path)
		}
	}
	// Other programs' cgroups come and go during the walk.
	_ = filepath.WalkDir(cgroupRoot, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == name {
			found = append(found, path)
		}
		return nil
	})
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(mounts), name) {
		found = append(found, "a mount")
	}
	return found
}

func TestTheVariableAloneLetsNothingLoose(t *testing.T) {
	t.Setenv(roleVariable, roleInside)
	status := Main(nil, func() int {
		t.Error("the body ran outside an enclosure")
		return 0
	})
	if status != 1 {
		t.Errorf("exit status %d, want 1", status)
	}
}
