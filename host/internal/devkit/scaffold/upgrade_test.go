package scaffold

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/deploy"
)

const (
	changed  = sdkDir + "/abi/sdk/sdk.go"
	same     = sdkDir + "/abi/item.go"
	added    = sdkDir + "/abi/sdk/version.go"
	obsolete = sdkDir + "/abi/sdk/obsolete.go"
)

// tree has the contents of a folder's files. In a change to a tree, an empty file is a missing one.
type tree map[string]string

func (files tree) with(changes tree) tree {
	files = maps.Clone(files)
	maps.Copy(files, changes)
	maps.DeleteFunc(files, func(_, content string) bool { return content == "" })
	return files
}

func (files tree) write(t *testing.T) string {
	dir := t.TempDir()
	for name, content := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readTree(t *testing.T, dir string) tree {
	files := tree{}
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(dir, name))
			backup := regexp.MustCompile(`^third_party/_tack-backup-\d+`)
			files[backup.ReplaceAllString(name, "backup")] = string(content)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

// scaffolds returns a plugin as this Tack makes it, and as an earlier one could have.
func scaffolds(t *testing.T) (current, old tree) {
	files, err := render("p", abi.HookJudge)
	if err != nil {
		t.Fatal(err)
	}
	current = tree{}
	for name, content := range files {
		current[name] = string(content)
	}
	current["main.go"] += "// The author's.\n"
	old = current.with(tree{changed: "old\n", added: "", obsolete: "obsolete\n", checksumsFile: ""})
	copied := map[string][]byte{}
	for name, content := range old {
		if strings.HasPrefix(name, sdkDir) {
			copied[name] = []byte(content)
		}
	}
	old[checksumsFile] = strings.Replace(string(formatChecksums(copied)), sdk.Version(), "v0.0.1", 1)
	return current, old
}

func TestUpgradeLosesNothing(t *testing.T) {
	current, old := scaffolds(t)
	newer := strings.Replace(old[checksumsFile], "v0.0.1", "v99.0.0", 1)
	own := tree{same: "edited\n", sdkDir + "/abi/own.go": "own\n"}
	for name, tc := range map[string]struct {
		// before changes the old plugin, and after the current one.
		before, after tree
		force         bool
		refusal       string
	}{
		"an untouched copy is replaced":      {},
		"Windows' line endings are no edit":  {before: tree{changed: "\ufeffold\r\n"}},
		"an interrupted upgrade is finished": {before: tree{changed: current[changed], obsolete: ""}},
		"own files and other edits stay":     {before: own, after: own},
		"an edit of a changed file stops it": {before: tree{changed: "edited\n"}, refusal: "your edits in " + changed},
		"so does one of a removed file":      {before: tree{obsolete: "edited\n"}, refusal: obsolete},
		"and an own file in the way":         {before: tree{added: "own\n"}, refusal: added},
		"force backs up the edits": {
			before: tree{changed: "edited\n"}, force: true, after: tree{"backup/abi/sdk/sdk.go": "edited\n"},
		},
		"without checksums, all that differs is backed up": {
			before: tree{checksumsFile: "", sdkDir + "/NOTES": "own\n"},
			after: tree{
				"backup/abi/sdk/sdk.go": "old\n", "backup/abi/sdk/obsolete.go": "obsolete\n",
				sdkDir + "/NOTES": "own\n",
			},
		},
		"a newer copy stays":    {before: tree{checksumsFile: newer}, refusal: "use a newer tack"},
		"unless it is forced":   {before: tree{checksumsFile: newer}, force: true},
		"a checkout is no copy": {before: tree{sdkDir + "/.git": "gitdir: x\n"}, force: true, refusal: "a repository"},
		"another SDK is used":   {before: tree{"go.mod": "module p\n"}, refusal: "no copy to upgrade"},
		"it is no Go module":    {before: tree{"go.mod": ""}, refusal: "name a folder that `tack plugin new` made"},
	} {
		t.Run(name, func(t *testing.T) {
			before := old.with(tc.before)
			dir, want := before.write(t), current.with(tc.after)
			_, err := Upgrade(dir, tc.force)
			if (err == nil) != (tc.refusal == "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
				t.Fatalf("got %v, want %q", err, tc.refusal)
			} else if err != nil {
				want = before
			} else if again, err := Upgrade(dir, false); err != nil || len(again.Written)+len(again.Removed) > 0 {
				t.Errorf("a second upgrade gives %+v and %v", again, err)
			}
			if diff := cmp.Diff(want, readTree(t, dir)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestUpgradeOnlyRaisesRequirements(t *testing.T) {
	current, old := scaffolds(t)
	const ownSum = "example.com/own v1.0.0 h1:x\n"
	dir := old.with(tree{"go.sum": ownSum, "go.mod": `module p // Mine.

go 1.21

require (
	example.com/own v1.0.0
	github.com/tetratelabs/wazero v1.0.0
	golang.org/x/text v1.99.0
)

replace tack.dev/tack => ./third_party/tack/
`}).write(t)
	if _, err := Upgrade(dir, false); err != nil {
		t.Fatal(err)
	}
	got := readTree(t, dir)
	line := func(pattern string) string { return regexp.MustCompile(pattern).FindString(current["go.mod"]) }
	for _, want := range []string{
		"// Mine.", "example.com/own v1.0.0", "x/text v1.99.0", line(`\ngo \S+\n`), line(`wazero \S+`) + "\n",
		line(`go-pdk .*`),
	} {
		if !strings.Contains(got["go.mod"], want) {
			t.Errorf("go.mod lacks %q:\n%s", want, got["go.mod"])
		}
	}
	if got["go.sum"] != ownSum+current["go.sum"] {
		t.Errorf("go.sum is:\n%s", got["go.sum"])
	}
}

func TestUpgradeFollowsNoLink(t *testing.T) {
	_, old := scaffolds(t)
	elsewhere, dir := old.write(t), tree{"go.mod": old["go.mod"], "third_party/other": "x"}.write(t)
	if err := os.Symlink(filepath.Join(elsewhere, sdkDir), filepath.Join(dir, sdkDir)); err != nil {
		t.Fatal(err)
	}
	if _, err := Upgrade(dir, true); err == nil || !maps.Equal(readTree(t, elsewhere), old) {
		t.Errorf("got %v, or a changed folder behind the link", err)
	}
}

func TestTheSDKHasTacksVersion(t *testing.T) {
	if sdk.Version() != deploy.Version() {
		t.Errorf("abi/sdk/version.go has %s, and the chart %s", sdk.Version(), deploy.Version())
	}
}

func TestUpgradeLeavesNoFolderOfAPackageThatHasMoved(t *testing.T) {
	_, old := scaffolds(t)
	dir := old.with(tree{checksumsFile: "", sdkDir + "/moved/inner/a.go": "old\n"}).write(t)
	if _, err := Upgrade(dir, false); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, sdkDir, "moved")); !os.IsNotExist(err) {
		t.Errorf("looking for the folder gives %v, want it gone", err)
	}
}
