// Package migrate rewrites manifests of OpenKruise, Datadog's ExtendedDaemonSet,
// and native StatefulSets and Deployments as Tack's.
//
// It changes as little text as it can, and takes out nothing that a user wrote:
// a field that Tack cannot honour stays where it is, and is named in a note.
package migrate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"go.yaml.in/yaml/v3"

	"tack.dev/tack/host/internal/util/userfile"
)

// Note is something that the user must know about one object.
type Note struct {
	// Object is a kind and a name, and Field a path in it, if there is one.
	Object, Field string
	Message       string
	// Blocking means that a cluster would refuse the object as it is, or that it cannot be converted.
	Blocking bool
}

// String returns the note as one line.
func (n Note) String() string {
	if n.Field == "" {
		return n.Object + ": " + n.Message
	}
	return n.Object + ": " + n.Field + ": " + n.Message
}

func noteOn(object *yaml.Node, field string, blocking bool, message string) Note {
	name := cmp.Or(value(object, "metadata", "name"), value(object, "metadata", "generateName"), "with no name")
	return Note{cmp.Or(value(object, "kind"), "document") + " " + name, field, message, blocking}
}

// Result is a migrated file.
type Result struct {
	YAML []byte
	// Changed counts the objects that were rewritten.
	Changed int
	Notes   []Note
}

// File migrates the text of a YAML or JSON file, and leaves its Deployments as they are. The name is for errors.
func File(ctx context.Context, name string, content []byte) (Result, error) {
	return Options{}.File(ctx, name, content)
}

// Options widen a migration.
type Options struct {
	// Deployments makes CloneSets of native Deployments.
	Deployments bool
}

// File migrates the text of a YAML or JSON file. The name is for errors.
func (o Options) File(ctx context.Context, name string, content []byte) (Result, error) {
	documents, err := userfile.Parse(name, content)
	if err != nil {
		return Result{}, err
	}
	// Plain trees have no aliases or merge keys, so nothing hides from a rule.
	plain := make([]*yaml.Node, len(documents))
	for i, document := range documents {
		plain[i], err = plainTree(document)
		if err != nil {
			return Result{}, err
		}
		if plain[i].Kind != yaml.MappingNode {
			return Result{}, fmt.Errorf("%s: this is not a Kubernetes object; "+
				"each document needs an apiVersion and a kind", document.Position())
		}
	}
	var result Result
	file := newScope(plain, o.Deployments)
	texts := split(name, content, len(documents))
	for _, text := range texts {
		if !text.holdsObject {
			result.YAML = append(result.YAML, text.bytes...)
			continue
		}
		tree := plain[0]
		plain = plain[1:]
		r := &rewriter{scope: file}
		r.document(tree)
		out, faithful := retouch(text.bytes, file, tree)
		if !faithful {
			out, err = userfile.EncodeYAML(tree, len(result.YAML) > 0)
			if err != nil {
				return Result{}, fmt.Errorf("%s: %w", name, err)
			}
			if text.bytes != nil {
				r.note(tree, "",
					"a YAML alias is in the way, so this document was written out in full, without its comments")
			}
		}
		objections, err := check(ctx, tree)
		if err != nil {
			return Result{}, fmt.Errorf("%s: %w", name, err)
		}
		result.YAML = append(result.YAML, out...)
		result.Changed += r.changed
		result.Notes = append(append(result.Notes, r.notes...), objections...)
	}
	if !bytes.HasSuffix(result.YAML, []byte("\n")) {
		result.YAML = append(result.YAML, '\n')
	}
	return result, nil
}
