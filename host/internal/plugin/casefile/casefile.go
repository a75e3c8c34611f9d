// Package casefile reads and writes the one format for plugin tests, recordings and
// replays: YAML or JSON documents with a hook, a request and what it should get.
package casefile

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/util/text"
	"tack.dev/tack/host/internal/util/userfile"
)

// ErrNoHook means that neither a document nor the caller named the hook.
var ErrNoHook = fmt.Errorf("no hook (%s) is named", text.Alternatives(abi.Hooks()))

// Case is one request and its expected outcome, if the file gives one.
type Case struct {
	// Name is the name that the case states, or else the file's name without its extension.
	Name string
	// Position is where the case starts, as "file:line".
	Position string
	Request  abi.Request
	// Response is the expected answer, or nil.
	Response abi.Response
	// Error is part of the expected failure's text, or empty.
	Error string

	// path and document say where Update finds the case again.
	path     string
	document int
}

// Read returns the cases in a file, or in stdin if the path is "-". A document
// may also be a bare request, if the hook is given. If a hook is given, a case
// for another hook is an error.
func Read(path string, stdin io.Reader, hook abi.Hook) ([]Case, error) {
	documents, err := userfile.Read(path, stdin)
	if err != nil {
		return nil, err
	}
	return decodeAll(path, documents, hook)
}

func decodeAll(path string, documents []userfile.Document, hook abi.Hook) ([]Case, error) {
	cases := make([]Case, len(documents))
	for i, document := range documents {
		c, err := decode(document, hook)
		if err != nil {
			return nil, err
		}
		c.Name = cmp.Or(c.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
		c.Position, c.path, c.document = document.Position(), path, i
		if err := checkRequest(c.Request); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Position, err)
		}
		if c.Response != nil && c.Error != "" {
			return nil, fmt.Errorf("%s: a case expects a response or an error, not both", c.Position)
		}
		cases[i] = c
	}
	return cases, nil
}

// ReadDir returns the cases in the files that Files finds.
func ReadDir(dir string) ([]Case, error) {
	paths, err := Files(dir)
	if err != nil {
		return nil, err
	}
	var cases []Case
	for _, path := range paths {
		found, err := Read(path, nil, "")
		if err != nil {
			return nil, err
		}
		cases = append(cases, found...)
	}
	return cases, nil
}

// Files lists the .yaml, .yml and .json files of a folder and its subfolders,
// in order of path, leaving out hidden ones. It fails if there are none.
func Files(dir string) ([]string, error) {
	var paths []string
	// The separator makes the walk follow a link to the folder.
	root := filepath.Clean(dir) + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return filepath.SkipDir
		}
		isCaseFile := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
		if isCaseFile && !hidden && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s has no .yaml, .yml or .json files", dir)
	}
	return paths, err
}

func decode(document userfile.Document, asked abi.Hook) (Case, error) {
	name, hasHook := document.Field("hook")
	isCase := hasHook || slices.ContainsFunc([]string{"request", "response", "error"}, func(field string) bool {
		_, found := document.Field(field)
		return found
	})
	hook := cmp.Or(abi.Hook(name), asked)
	switch {
	case hook == "":
		// The hook may be there, but misspelt.
		if err := document.Decode(new(fields[any, any])); err != nil && isCase {
			return Case{}, err
		}
		return Case{}, fmt.Errorf("%s: %w", document.Position(), ErrNoHook)
	case hook.NewRequest() == nil:
		return Case{}, fmt.Errorf("%s: unknown hook %.64q; it must be %s",
			document.Position(), hook, text.Alternatives(abi.Hooks()))
	case asked != "" && hook != asked:
		return Case{}, fmt.Errorf("%s: the case is for %s, not %s", document.Position(), hook, asked)
	case !isCase:
		req := hook.NewRequest()
		return Case{Request: req}, document.Decode(req)
	}
	switch hook {
	case abi.HookAllocate:
		return decodeCase[*abi.AllocateRequest, *abi.AllocateResponse](document)
	case abi.HookSelect:
		return decodeCase[*abi.SelectRequest, *abi.SelectResponse](document)
	default:
		return decodeCase[*abi.JudgeRequest, *abi.JudgeResponse](document)
	}
}

// fields is a case as it is written.
type fields[Request, Response any] struct {
	Name     string    `json:"name"`
	Hook     abi.Hook  `json:"hook"`
	Request  *Request  `json:"request"`
	Response *Response `json:"response"`
	Error    string    `json:"error"`
}

func decodeCase[Request abi.Request, Response abi.Response](document userfile.Document) (Case, error) {
	var file fields[Request, Response]
	if err := document.Decode(&file); err != nil {
		return Case{}, err
	}
	if file.Request == nil {
		return Case{}, fmt.Errorf("%s: the case has no request", document.Position())
	}
	c := Case{Name: file.Name, Request: *file.Request, Error: file.Error}
	if file.Response != nil {
		c.Response = *file.Response
	}
	return c, nil
}
