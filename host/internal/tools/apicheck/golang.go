package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"reflect"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

// goAPI is some packages, compiled for one platform. Its baseline is their source
// without comments and function bodies, with a section for each package.
type goAPI []*packages.Package

// loadGo compiles packages of the module in dir, with env added to the environment.
func loadGo(dir string, env []string, patterns ...string) (goAPI, error) {
	const mode = packages.LoadImports | packages.NeedTypes | packages.NeedDeps
	api, err := packages.Load(&packages.Config{Mode: mode, Dir: dir, Env: append(os.Environ(), env...)}, patterns...)
	if err == nil && packages.PrintErrors(api) > 0 {
		err = errors.New("cannot compile the public packages")
	}
	return api, err
}

func (api goAPI) baseline() ([]byte, error) {
	archive := &txtar.Archive{Comment: []byte(header)}
	for _, pkg := range api {
		for _, path := range pkg.GoFiles {
			positions := token.NewFileSet()
			file, err := parser.ParseFile(positions, path, nil, 0)
			if err != nil {
				return nil, err
			}
			for _, declaration := range file.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok {
					function.Body = nil
				}
			}
			var source bytes.Buffer
			if err := format.Node(&source, positions, file); err != nil {
				return nil, err
			}
			archive.Files = append(archive.Files, txtar.File{Name: pkg.PkgPath, Data: source.Bytes()})
		}
	}
	return txtar.Format(archive), nil
}

func (api goAPI) breaks(baseline []byte) ([]string, error) {
	positions, sources := token.NewFileSet(), map[string][]*ast.File{}
	for _, section := range txtar.Parse(baseline).Files {
		file, err := parser.ParseFile(positions, section.Name, section.Data, 0)
		if err != nil {
			return nil, fmt.Errorf("it is damaged; restore the file: %w", err)
		}
		sources[section.Name] = append(sources[section.Name], file)
	}
	if len(sources) == 0 {
		return nil, errEmpty
	}
	var found []string
	for _, pkg := range api {
		// The baseline has errors, such as imports that only a function's body used.
		// One that matters leaves an invalid type, which apidiff reports as changed.
		config := types.Config{Importer: importsOf(pkg.Imports), Error: func(error) {}}
		old, _ := config.Check(pkg.PkgPath, positions, sources[pkg.PkgPath], nil)
		delete(sources, pkg.PkgPath)
		for _, change := range apidiff.Changes(old, pkg.Types).Changes {
			// A struct may gain a list or a map, though that stops == from working on it.
			if !change.Compatible && !strings.HasSuffix(change.Message, "old is comparable, new is not") {
				found = append(found, pkg.PkgPath+": "+change.Message)
			}
		}
		now := jsonNames(pkg.Types)
		for field, was := range jsonNames(old) {
			if name, exists := now[field]; exists && name != was {
				found = append(found, fmt.Sprintf("%s: %s: JSON name changed from %q to %q",
					pkg.PkgPath, field, was, name))
			}
		}
	}
	for path := range sources {
		found = append(found, path+": removed")
	}
	return found, nil
}

// importsOf gives the baseline today's version of what it imports.
type importsOf map[string]*packages.Package

func (imports importsOf) Import(path string) (*types.Package, error) {
	if imports[path] == nil {
		return nil, errors.New("no longer imported")
	}
	return imports[path].Types, nil
}

// jsonNames returns the name in the tag of each "Type.Field", which apidiff ignores.
func jsonNames(pkg *types.Package) map[string]string {
	names := map[string]string{}
	for _, name := range pkg.Scope().Names() {
		fields, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Struct)
		for i := 0; ok && i < fields.NumFields(); i++ {
			tag := reflect.StructTag(fields.Tag(i)).Get("json")
			names[name+"."+fields.Field(i).Name()], _, _ = strings.Cut(tag, ",")
		}
	}
	return names
}
