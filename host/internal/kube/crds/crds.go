// Package crds embeds Tack's CustomResourceDefinitions.
//
// They are generated from the types in host/api and the files in rules; see
// the program in gen.
package crds

import (
	"embed"
	"io/fs"
)

//go:generate go run ../../tools/crdgen
//go:generate go run ../../tools/kustomize ../../../../deploy/kustomize

//go:embed generated/*.yaml
var generated embed.FS

// YAML returns every CRD, as one stream of documents in order of name.
func YAML() []byte {
	var stream []byte
	// Embedded files cannot fail to be listed or read.
	names, _ := fs.Glob(generated, "generated/*.yaml")
	for _, name := range names {
		document, _ := generated.ReadFile(name)
		stream = append(stream, document...)
	}
	return stream
}
