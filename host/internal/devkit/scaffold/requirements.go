package scaffold

import (
	"fmt"
	"go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"

	"tack.dev/tack/host/internal/util/userfile"
)

// requirements are what the copy of the SDK needs in a plugin's go.mod and go.sum.
type requirements struct {
	goVersion string
	// modules has a line for each library, with its path and version.
	modules string
	sums    string
}

// raise returns the plugin's go.mod and go.sum, if they must change to meet the requirements. It only
// adds lines and raises versions.
func (r requirements) raise(dir string) (map[string][]byte, error) {
	name, content, err := userfile.Text(filepath.Join(dir, "go.mod"), nil)
	if err != nil {
		return nil, fmt.Errorf("%w; name a folder that `tack plugin new` made", err)
	}
	mod, err := modfile.Parse(name, content, nil)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(mod.Replace, func(r *modfile.Replace) bool {
		return r.Old.Path == "tack.dev/tack" && path.Clean(r.New.Path) == sdkDir
	}) {
		return nil, fmt.Errorf("%s does not take tack.dev/tack from ./%s, so there is no copy to upgrade; "+
			"use `go get tack.dev/tack@VERSION`, or update the checkout that it names", name, sdkDir)
	}
	files := map[string][]byte{}
	raised, err := r.raiseVersions(mod)
	if raised && err == nil {
		files["go.mod"], err = mod.Format()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}

	content, err = os.ReadFile(filepath.Join(dir, "go.sum"))
	if err != nil && !os.IsNotExist(err) {
		return nil, err
	}
	sums := strings.FieldsFunc(string(plain(content)), func(c rune) bool { return c == '\n' })
	had := len(sums)
	for line := range strings.Lines(r.sums) {
		if line = strings.TrimSpace(line); !slices.Contains(sums, line) {
			sums = append(sums, line)
		}
	}
	if len(sums) > had {
		slices.Sort(sums)
		files["go.sum"] = []byte(strings.Join(sums, "\n") + "\n")
	}
	return files, nil
}

func (r requirements) raiseVersions(mod *modfile.File) (raised bool, err error) {
	if mod.Go == nil || version.Compare("go"+mod.Go.Version, "go"+r.goVersion) < 0 {
		raised = true
		if err := mod.AddGoStmt(r.goVersion); err != nil {
			return false, err
		}
	}
	for line := range strings.Lines(r.modules) {
		library, wanted, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch i := slices.IndexFunc(mod.Require, func(r *modfile.Require) bool { return r.Mod.Path == library }); {
		case i < 0:
			raised = true
			mod.AddNewRequire(library, wanted, true)
		case semver.Compare(mod.Require[i].Mod.Version, wanted) < 0:
			raised = true
			if err := mod.AddRequire(library, wanted); err != nil {
				return false, err
			}
		}
	}
	mod.SortBlocks()
	mod.Cleanup()
	return raised, nil
}
