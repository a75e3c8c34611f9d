// Package scaffold makes the folder of a new Go plugin, which builds and tests
// without Tack's repository, and upgrades its copy of the SDK.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tack.dev/tack"
	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/util/text"
)

// The starters are real packages, so that they are vetted and linted.
//
//go:embed starters common
var templates embed.FS

// placeholder is the plugin's name in the templates.
const placeholder = "my-plugin"

// sdkDir is where the copy of Tack's packages goes. It is a module of its own,
// so "./..." leaves it out.
const sdkDir = "third_party/tack"

// libraries are the modules that tack.Source needs, directly or not, in order.
var libraries = []string{
	"github.com/extism/go-pdk",
	"github.com/google/renameio/v2",
	"github.com/kylelemons/godebug",
	"github.com/tetratelabs/wazero",
	"go.yaml.in/yaml/v3",
	"golang.org/x/sys",
	"golang.org/x/text",
}

// Name returns the name of a plugin in that folder: the folder's name, made
// valid for a Plugin object.
func Name(dir string) string {
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	words := regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(filepath.Base(dir)), -1)
	if len(words) == 0 {
		return placeholder
	}
	name := strings.Join(words, "-")
	return strings.TrimSuffix(name[:min(len(name), 63)], "-")
}

// Write creates a plugin for the hook in dir, and returns the relative paths of
// its files. The folder must be missing or empty, except for a repository's
// .git. After an error, the folder is left as it was.
func Write(dir string, hook abi.Hook) ([]string, error) {
	files, err := render(Name(dir), hook)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return nil, fmt.Errorf("cannot use %s as a folder: %w", dir, err)
	}
	for _, entry := range entries {
		if entry.Name() != ".git" {
			return nil, fmt.Errorf("%s is not empty (it has %s); name a new or empty folder", dir, entry.Name())
		}
	}

	names := slices.Sorted(maps.Keys(files))
	for i, name := range names {
		file := filepath.Join(dir, name)
		//nolint:gosec // This is source code, and the umask applies.
		err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, files[name], 0o666))
		if err != nil {
			undo(dir, names[:i+1], missing)
			return nil, fmt.Errorf("cannot make the plugin: %w", err)
		}
	}
	return names, nil
}

func undo(dir string, names []string, dirToo bool) {
	for _, name := range names {
		top, _, _ := strings.Cut(name, "/")
		_ = os.RemoveAll(filepath.Join(dir, top))
	}
	if dirToo {
		_ = os.Remove(dir)
	}
}

func render(name string, hook abi.Hook) (map[string][]byte, error) {
	if hook.NewRequest() == nil {
		return nil, fmt.Errorf("unknown hook %q; it must be %s", hook, text.Alternatives(abi.Hooks()))
	}
	files, needed, err := renderSDK()
	if err != nil {
		return nil, err
	}
	for _, root := range []string{"common", "starters/" + string(hook)} {
		err := walk(templates, root, func(file string, content []byte) {
			file = strings.Replace(strings.TrimSuffix(file, ".tmpl"), "dot-", ".", 1)
			files[strings.TrimPrefix(file, root+"/")] = bytes.ReplaceAll(content, []byte(placeholder), []byte(name))
		})
		if err != nil {
			return nil, err
		}
	}
	files["go.sum"] = []byte(needed.sums)
	files["go.mod"] = fmt.Appendf(nil, `module example.com/%s

go %s

require tack.dev/tack v0.0.0

require (
%s)

replace tack.dev/tack => ./%s
`, name, needed.goVersion, strings.ReplaceAll(needed.modules, "\n", " // indirect\n"), sdkDir)
	return files, nil
}

// renderSDK returns the files of the copy of the SDK, and what that needs of the plugin's module.
func renderSDK() (map[string][]byte, requirements, error) {
	files := map[string][]byte{}
	err := walk(tack.Source, ".", func(file string, content []byte) {
		if !strings.HasSuffix(file, "_test.go") {
			files[path.Join(sdkDir, file)] = content
		}
	})
	needed := needs(string(files[sdkDir+"/go.mod"]), string(files[sdkDir+"/go.sum"]))
	delete(files, sdkDir+"/go.sum")
	files[sdkDir+"/go.mod"] = fmt.Appendf(nil, "module tack.dev/tack\n\ngo %s\n\nrequire (\n%s)\n",
		needed.goVersion, needed.modules)
	files[checksumsFile] = formatChecksums(files)
	return files, needed, err
}

func walk(files embed.FS, root string, visit func(file string, content []byte)) error {
	return fs.WalkDir(files, root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(file)
		visit(file, content)
		return err
	})
}

// needs extracts the lines about the libraries from Tack's go.mod and go.sum.
func needs(goMod, goSum string) requirements {
	versions := map[string]string{}
	for line := range strings.Lines(goMod) {
		if words := strings.Fields(strings.TrimPrefix(line, "require ")); len(words) >= 2 {
			versions[words[0]] = words[1]
		}
	}
	var required, summed strings.Builder
	for _, library := range libraries {
		module := library + " " + versions[library]
		required.WriteString("\t" + module + "\n")
		for sum := range strings.Lines(goSum) {
			if strings.HasPrefix(sum, module+" ") || strings.HasPrefix(sum, module+"/go.mod ") {
				summed.WriteString(sum)
			}
		}
	}
	return requirements{versions["go"], required.String(), summed.String()}
}
