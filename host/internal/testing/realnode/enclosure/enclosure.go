//go:build linux

// Package enclosure runs a program again as root of a small machine of its own,
// where a kubelet and a container runtime can do as they please: it has its own
// processes, network, host name, cgroups, /run, /var/lib and /var/log.
//
// It guards against accidents, not attacks. The rest of the file system is shared.
//
// Three copies of the program take part. The copy that the user started only waits.
// The second copy, the supervisor, is out of reach of the terminal's signals. It builds
// the enclosure and removes it when either of the other copies ends, however that
// happens. The third copy runs inside the enclosure, under init.sh.
package enclosure

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Hostname is the host name inside the enclosure.
const Hostname = "node"

// roleVariable tells a copy of the program which one it is.
const (
	roleVariable   = "TACK_ENCLOSURE"
	roleSupervisor = "supervisor"
	roleInside     = "inside"
)

// prefix starts the name of the enclosure's folder and of its cgroups.
const prefix = "tack-node-"

//go:embed init.sh
var initScript string

// inherited is all of the environment that gets inside. Proxy settings must not.
var inherited = []string{"HOME", "XDG_CACHE_HOME", "TACK_CACHE", "KUBEBUILDER_ASSETS"}

// Main calls prepare on the machine itself and then body in a new enclosure, in
// another process with the same arguments. It returns an exit status, which is
// body's if that returns. Call it first thing in main or TestMain.
func Main(prepare func(context.Context) error, body func() int) int {
	var err error
	switch os.Getenv(roleVariable) {
	case roleInside:
		// The variable alone must not make body run on the machine itself.
		if name, _ := os.Hostname(); name == Hostname && os.Getppid() == 1 {
			return body()
		}
		err = fmt.Errorf("%s is set outside an enclosure: unset it", roleVariable)
	case roleSupervisor:
		err = supervise()
	default:
		err = launch(prepare)
	}
	if err == nil {
		return 0
	}
	// A child that exited has already printed the cause.
	if exit, ok := err.(*exec.ExitError); ok && exit.Exited() { //nolint:errorlint // A wrapped error is printed.
		return exit.ExitCode()
	}
	fmt.Fprintln(os.Stderr, "error:", err)
	return 1
}

func launch(prepare func(context.Context) error) error {
	if os.Geteuid() != 0 {
		return errors.New("a real node needs root, to make namespaces and cgroups: run this with sudo")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Some of the programs are an administrator's, and sudo may have kept a user's PATH.
	if err := os.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin"); err != nil {
		return err
	}
	if err := Require(map[string]string{
		"bash": "bash", "ip": "iproute2", "mount": "mount", "unshare": "util-linux",
	}); err != nil {
		return err
	}
	if err := prepare(ctx); err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	supervisor := exec.CommandContext(ctx, self, os.Args[1:]...)
	supervisor.Env = append(os.Environ(), roleVariable+"="+roleSupervisor)
	supervisor.Stdout, supervisor.Stderr = os.Stdout, os.Stderr
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// This pipe closes even if this process is killed.
	lifeline, err := supervisor.StdinPipe()
	if err != nil {
		return err
	}
	supervisor.Cancel = lifeline.Close
	return supervisor.Run()
}

// supervise builds the enclosure, runs the third copy in it and cleans up.
func supervise() (err error) {
	// With SIGPIPE caught, a closed output cannot cut the clean-up short.
	ctx, stop := signal.NotifyContext(context.Background(),
		os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // Any end of the lifeline will do.
		cancel()
	}()

	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return err
	}
	var groups []cgroup
	defer func() {
		// The mounts went with the last process, so nothing leads out of the folder.
		if failure := errors.Join(removeCgroups(groups), os.RemoveAll(dir)); failure != nil {
			err = errors.Join(err, fmt.Errorf("clean up: %w", failure))
		}
	}()
	groups, err = makeCgroups(filepath.Base(dir))
	if err != nil {
		return fmt.Errorf("make the node's cgroups: %w; "+
			"in a container, this needs privileges and a writable /sys/fs/cgroup", err)
	}
	err = runInit(ctx, dir, groups)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

// runInit returns when nothing runs inside any more: the kernel kills the other
// processes of a namespace when the first one ends, and waits for them.
func runInit(ctx context.Context, dir string, groups []cgroup) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var paths, mounts []string
	for _, group := range groups {
		paths, mounts = append(paths, group.path), append(mounts, group.controllers)
	}
	// A cgroup namespace starts at the cgroups that its maker is in.
	const enter = `set -e
while read -r path; do echo 0 >"$path/cgroup.procs"; done <<<"$CGROUPS"
exec unshare --cgroup bash -c "$0" init.sh "$@"`
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-c", enter, initScript, self}, os.Args[1:]...)...)
	cmd.Env = []string{
		roleVariable + "=" + roleInside,
		"PATH=" + os.Getenv("PATH"),
		"DIR=" + dir,
		"NAME=" + Hostname,
		"CGROUPS=" + strings.Join(paths, "\n"),
		"HIERARCHIES=" + strings.Join(mounts, " "),
	}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWPID | syscall.CLONE_NEWNET | syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
		// Asked for this way, every mount is also made private.
		Unshareflags: syscall.CLONE_NEWNS,
		Pdeathsig:    syscall.SIGKILL,
	}
	// That signal comes when the parent thread ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("make the node's namespaces: %w; in a container, this needs CAP_SYS_ADMIN", err)
	}
	return cmd.Wait()
}
