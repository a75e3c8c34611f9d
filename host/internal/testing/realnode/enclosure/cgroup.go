//go:build linux

package enclosure

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	// unified stands for the controllers of cgroup v2, which has one hierarchy.
	unified = "unified"
)

// cgroup is a cgroup in one hierarchy.
type cgroup struct {
	// controllers are the hierarchy's mount options, such as "cpu,cpuacct".
	controllers string
	path        string
}

// ownCgroups reads the contents of /proc/self/cgroup. Where a machine has both
// versions, the controllers are in version 1 and the other is left out.
func ownCgroups(table string) []cgroup {
	var v1, v2 []cgroup
	for line := range strings.Lines(table) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case fields[1] == "":
			v2 = append(v2, cgroup{unified, filepath.Join(cgroupRoot, fields[2])})
		default:
			v1 = append(v1, cgroup{
				fields[1], filepath.Join(cgroupRoot, strings.TrimPrefix(fields[1], "name="), fields[2]),
			})
		}
	}
	if len(v1) > 0 {
		return v1
	}
	return v2
}

// makeCgroups makes a child of this process's cgroup in every hierarchy. It
// returns those that it made, also with an error.
func makeCgroups(name string) (made []cgroup, err error) {
	table, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	for _, parent := range ownCgroups(string(table)) {
		if parent.controllers == unified {
			parent.path, err = delegatingAncestor(parent.path)
			if err != nil {
				return made, err
			}
		}
		child := cgroup{parent.controllers, filepath.Join(parent.path, name)}
		if err := os.Mkdir(child.path, 0o750); err != nil {
			return made, err
		}
		made = append(made, child)
		if err := child.setWeight(); err != nil {
			return made, err
		}
		// A new cpuset is empty, and so takes no process.
		if slices.Contains(strings.Split(child.controllers, ","), "cpuset") {
			for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
				value, err := os.ReadFile(filepath.Join(parent.path, file))
				if err == nil {
					err = os.WriteFile(filepath.Join(child.path, file), value, 0o600)
				}
				if err != nil {
					return made, err
				}
			}
		}
	}
	return made, nil
}

// weight is how many busy threads a cgroup counts as when processors are scarce. By default the whole
// cluster inside would get no more time than one thread of a compiler outside.
const weight = 6

func (c cgroup) setWeight() error {
	file, one := "cpu.shares", 1024
	if c.controllers == unified {
		file, one = "cpu.weight", 100
	} else if !slices.Contains(strings.Split(c.controllers, ","), "cpu") {
		return nil
	}
	return os.WriteFile(filepath.Join(c.path, file), []byte(strconv.Itoa(weight*one)), 0o600)
}

// delegatingAncestor returns the nearest cgroup whose children get the
// controllers that a kubelet needs. In version 2 that cannot be one with
// processes, and enabling any would be a change to the machine.
func delegatingAncestor(path string) (string, error) {
	needed := []string{"cpu", "cpuset", "memory", "pids"}
	for ; strings.HasPrefix(path, cgroupRoot); path = filepath.Dir(path) {
		enabled, err := os.ReadFile(filepath.Join(path, "cgroup.subtree_control"))
		if err != nil {
			return "", err
		}
		if !slices.ContainsFunc(needed, func(name string) bool {
			return !slices.Contains(strings.Fields(string(enabled)), name)
		}) {
			return path, nil
		}
	}
	return "", fmt.Errorf("no cgroup above this process lists all of %s in its cgroup.subtree_control",
		strings.Join(needed, ", "))
}

func removeCgroups(groups []cgroup) (err error) {
	for _, group := range groups {
		var dirs []string
		err = errors.Join(err, filepath.WalkDir(group.path, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return err
		}))
		for _, dir := range slices.Backward(dirs) {
			if failure := removeCgroup(dir); failure != nil {
				err = errors.Join(err, failure)
				break
			}
		}
	}
	return err
}

// removeCgroup allows the kernel a moment to let go of processes that have ended.
func removeCgroup(dir string) error {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if err := os.Remove(dir); !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return err
		}
	}
}
