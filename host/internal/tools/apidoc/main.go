// Apidoc writes the API reference from the Go types in the working directory.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"go/ast"
	"go/doc"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

const preamble = `<!-- Generated from host/api/v1alpha1 by "make generate". Do not edit. -->

# API reference

Group and version ` + "`apps.tack.dev/v1alpha1`" + `. ` +
	`A field in **bold** is required. Types without a link are Kubernetes' own.

`

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: apidoc FILE")
	}
	r, err := read()
	if err == nil {
		err = os.WriteFile(os.Args[1], r.markdown(), 0o644) //nolint:gosec // It is a page of the manual.
	}
	if err != nil {
		log.Fatal(err)
	}
}

// reference holds the package's types, and the page so far.
type reference struct {
	types map[string]*doc.Type
	// queue lists the types to describe, in the order in which the page first mentions them.
	queue []string
	page  bytes.Buffer
}

func read() (*reference, error) {
	names, err := filepath.Glob("*.go")
	if err != nil {
		return nil, err
	}
	positions := token.NewFileSet()
	files := make([]*ast.File, len(names))
	for i, name := range names {
		files[i], err = parser.ParseFile(positions, name, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
	}
	all, err := doc.NewFromFiles(positions, files, "v1alpha1", doc.PreserveAST)
	if err != nil {
		return nil, err
	}
	r := &reference{types: map[string]*doc.Type{}}
	for _, t := range all.Types {
		r.types[t.Name] = t
		if strings.Contains(t.Doc, "+kubebuilder:object:root") && !strings.HasSuffix(t.Name, "List") {
			r.queue = append(r.queue, t.Name)
		}
	}
	return r, nil
}

func (r *reference) markdown() []byte {
	r.page.WriteString(preamble)
	kinds := slices.Clone(r.queue)
	for _, kind := range kinds {
		fmt.Fprintf(&r.page, "- %s\n", r.link(kind))
	}
	for _, kind := range kinds {
		next := len(r.queue)
		r.section("##", kind)
		for ; next < len(r.queue); next++ {
			r.section("###", r.queue[next])
		}
	}
	return r.page.Bytes()
}

func (r *reference) section(level, name string) {
	fmt.Fprintf(&r.page, "\n%s %s\n\n%s\n\n| Field | Type | Meaning |\n|-|-|-|\n",
		level, name, prose(r.types[name].Doc))
	r.rows(name)
}

func (r *reference) structOf(name string) *ast.StructType {
	if t := r.types[name]; t != nil {
		if spec, ok := t.Decl.Specs[0].(*ast.TypeSpec); ok {
			fields, _ := spec.Type.(*ast.StructType)
			return fields
		}
	}
	return nil
}

func (r *reference) rows(name string) {
	for _, field := range r.structOf(name).Fields.List {
		key, options, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		if inlined := types.ExprString(field.Type); key == "" {
			if r.structOf(inlined) != nil {
				r.rows(inlined)
			}
			continue
		}
		comment, label := field.Doc.Text(), "`"+key+"`"
		if !strings.Contains(comment, "+optional") && !strings.Contains(options, "omit") {
			label = "**" + label + "**"
		}
		meaning := strings.TrimSpace(prose(comment) + limits(comment))
		if meaning == "" {
			log.Fatalf("field %s of %s needs a doc comment", key, name)
		}
		fmt.Fprintf(&r.page, "| %s | %s | %s |\n", label, r.typeOf(field.Type), strings.ReplaceAll(meaning, "|", `\|`))
	}
}

func (r *reference) typeOf(expr ast.Expr) string {
	switch t := expr.(type) {
	case *ast.StarExpr:
		return r.typeOf(t.X)
	case *ast.ArrayType:
		return "list of " + r.typeOf(t.Elt)
	case *ast.MapType:
		return "map to " + r.typeOf(t.Value)
	case *ast.SelectorExpr:
		return t.Sel.Name
	}
	name := types.ExprString(expr)
	if r.structOf(name) != nil {
		return r.link(name)
	} else if r.types[name] != nil {
		return cmp.Or(values(r.types[name]), "string")
	}
	return name
}

func (r *reference) link(name string) string {
	if !slices.Contains(r.queue, name) {
		r.queue = append(r.queue, name)
	}
	return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name))
}

// values lists the constants of a type.
func values(t *doc.Type) string {
	var list []string
	for _, group := range t.Consts {
		ast.Inspect(group.Decl, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok {
				list = append(list, "`"+strings.Trim(literal.Value, `"`)+"`")
			}
			return true
		})
	}
	return strings.Join(list, ", ")
}

var (
	marker = regexp.MustCompile(`(?m)^\+.*$`)
	limit  = regexp.MustCompile(
		`(?m)^\+kubebuilder:(?:validation:)?(default|Minimum|Maximum|MinItems|MaxItems|MaxLength)=(.*)$`,
	)

	limitWords = map[string]string{
		"default": "Default %s.", "Minimum": "At least %s.", "Maximum": "At most %s.",
		"MinItems": "At least %s.", "MaxItems": "At most %s.", "MaxLength": "At most %s characters.",
	}
)

// prose returns a comment as one line, without its markers.
func prose(comment string) string {
	return strings.NewReplacer("<", "&lt;", "*", `\*`).
		Replace(strings.Join(strings.Fields(marker.ReplaceAllString(comment, "")), " "))
}

func limits(comment string) (words string) {
	for _, match := range limit.FindAllStringSubmatch(comment, -1) {
		words += " " + fmt.Sprintf(limitWords[match[1]], match[2])
	}
	return words
}
