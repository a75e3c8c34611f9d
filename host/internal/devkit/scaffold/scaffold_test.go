package scaffold

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tack.dev/tack/abi"
)

// If this fails after a new import, add the package to Source in the root
// package, or the module to libraries.
func TestTheCopiedSourceCompilesOnItsOwn(t *testing.T) {
	dir := t.TempDir()
	if _, err := Write(dir, abi.HookSelect); err != nil {
		t.Fatal(err)
	}
	run := func(env []string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir,
			append(append(os.Environ(), "GOWORK=off", "GOFLAGS="+os.Getenv("GOFLAGS")+" -mod=readonly"), env...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	run(nil, "mod", "tidy", "-diff")
	run(nil, "vet", ".", "tack.dev/tack/...")
	run([]string{"GOOS=wasip1", "GOARCH=wasm"}, "build", "-trimpath", "tack.dev/tack/abi/...", "tack.dev/tack/builtin")
	if packages := run(nil, "list", "-deps", "-test", ".", "tack.dev/tack/..."); strings.Contains(packages, "k8s.io") {
		t.Errorf("a plugin depends on Kubernetes:\n%s", packages)
	}
}

func TestWriteTakesOnlyAnEmptyFolder(t *testing.T) {
	for existing, want := range map[string]string{
		".git": "", "notes.txt": "is not empty (it has notes.txt)", ".env": "is not empty",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, existing), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Write(dir, abi.HookJudge)
		entries, _ := os.ReadDir(dir)
		if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || len(entries) != 1) {
			t.Errorf("beside %s: got %v and %v", existing, err, entries)
		}
	}
}

func TestName(t *testing.T) {
	for dir, want := range map[string]string{
		"a/zone-by-zone/": "zone-by-zone", "My Plugin_v2.1": "my-plugin-v2-1", `"; x`: "x", "策略": "my-plugin",
		strings.Repeat("a", 62) + " b": strings.Repeat("a", 62),
	} {
		if got := Name(dir); got != want {
			t.Errorf("Name(%q) = %q, want %q", dir, got, want)
		}
	}
}
