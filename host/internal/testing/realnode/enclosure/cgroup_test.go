//go:build linux

package enclosure

import (
	"slices"
	"testing"
)

func TestOwnCgroups(t *testing.T) {
	cases := map[string]struct {
		table string
		want  []cgroup
	}{
		"version 1 wins over an empty version 2": {
			"3:name=systemd:/user.slice\n2:cpu,cpuacct:/\n1:memory:/a:b\n0::/user.slice\n",
			[]cgroup{
				{"name=systemd", "/sys/fs/cgroup/systemd/user.slice"},
				{"cpu,cpuacct", "/sys/fs/cgroup/cpu,cpuacct"},
				{"memory", "/sys/fs/cgroup/memory/a:b"},
			},
		},
		"version 2 has one hierarchy": {"0::/user.slice\n", []cgroup{{unified, "/sys/fs/cgroup/user.slice"}}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := ownCgroups(tc.table); !slices.Equal(got, tc.want) {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}

func TestRequireNamesWhatToInstall(t *testing.T) {
	err := Require(map[string]string{"sh": "dash", "/absent/b": "two", "/absent/a": "two", "absent-c": "one"})
	const want = "cannot find /absent/a, /absent/b, absent-c; on Debian or Ubuntu, run: apt-get install one two"
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
