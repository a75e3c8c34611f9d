//go:build linux

package enclosure

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// Require returns an error that names the Debian packages to install, unless all
// the programs, by name or path, are there. The map's values are the packages.
func Require(programs map[string]string) error {
	var missing, packages []string
	for program, pkg := range programs {
		if _, err := exec.LookPath(program); err != nil {
			missing, packages = append(missing, program), append(packages, pkg)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("cannot find %s; on Debian or Ubuntu, run: apt-get install %s",
		list(missing, ", "), list(packages, " "))
}

func list(words []string, separator string) string {
	slices.Sort(words)
	return strings.Join(slices.Compact(words), separator)
}
