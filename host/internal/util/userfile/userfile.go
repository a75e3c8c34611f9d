// Package userfile reads the YAML and JSON files that users give to Tack, as
// editors and shells really save them: in UTF-8, or in UTF-16 with a byte order
// mark, with any line ending, and with several documents.
//
// Every error names the file, and where it can the line and the field.
package userfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// MaxBytes is the most that Read takes from one file, and the most that a
// document may grow to as its YAML aliases are expanded.
const MaxBytes = 32 << 20

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Read returns the documents of a file, leaving out empty ones. It fails if
// there are none. The path Stdin reads from stdin, unless that is nil.
func Read(path string, stdin io.Reader) ([]Document, error) {
	data, err := Bytes(path, stdin, MaxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(displayName(path, stdin), data)
}

// Bytes returns the content of a file of any kind, which must be no larger than
// limit. The path Stdin reads from stdin, unless that is nil.
func Bytes(path string, stdin io.Reader, limit int64) ([]byte, error) {
	name, source := displayName(path, stdin), stdin
	if path != Stdin || stdin == nil {
		file, err := os.Open(path)
		if err != nil {
			return nil, unreadable(name, err)
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, limit+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is over the limit of %g MiB", name, float64(limit)/(1<<20))
	}
	return data, nil
}

// Text returns a file's name for messages, and its content in UTF-8 with no byte
// order mark and Unix line endings.
func Text(path string, stdin io.Reader) (name string, content []byte, err error) {
	name = displayName(path, stdin)
	content, err = Bytes(path, stdin, MaxBytes)
	if err != nil {
		return name, nil, err
	}
	content, err = toUTF8(name, content)
	return name, content, err
}

func displayName(path string, stdin io.Reader) string {
	if path == Stdin && stdin != nil {
		return "standard input"
	}
	return path
}

func unreadable(name string, err error) error {
	return fmt.Errorf("cannot read %s: %w", name, withoutPath(err))
}

// withoutPath is for messages that name the file themselves.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Parse is Read for content that is already in memory. The name is for errors.
func Parse(name string, data []byte) ([]Document, error) {
	content, err := toUTF8(name, data)
	if err != nil {
		return nil, err
	}
	roots, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var documents []Document
	for _, root := range roots {
		if root.ShortTag() != nullTag {
			documents = append(documents, Document{file: name, root: root})
		}
	}
	if len(documents) == 0 {
		return nil, fmt.Errorf("%s is empty", name)
	}
	return documents, nil
}
