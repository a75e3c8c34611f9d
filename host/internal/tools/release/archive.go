package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const checksumsFile = "checksums.txt"

// entry is a file, a folder (its name ends in a slash) or a link in a tar file.
type entry struct {
	name, link string
	content    []byte
	executable bool
}

// pack writes a tar file that has no times and no owners but root.
func pack(to io.Writer, entries ...entry) error {
	w := tar.NewWriter(to)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Linkname: e.link, Size: int64(len(e.content)), Mode: 0o755}
		switch {
		case e.link != "":
			header.Typeflag = tar.TypeSymlink
		case strings.HasSuffix(e.name, "/"):
			header.Typeflag = tar.TypeDir
		case !e.executable:
			header.Mode = 0o644
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		if _, err := w.Write(e.content); err != nil {
			return err
		}
	}
	return w.Close()
}

// folderOf returns the entries of a folder with those files in it.
func folderOf(name string, paths []string) ([]entry, error) {
	entries := []entry{{name: name}}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry{name: name + filepath.Base(path), content: content})
	}
	return entries, nil
}

// archives writes an archive for each program, and then the checksums of everything in
// the folder. Each archive has the image's plugins, for "tack explain" and "tack simulate".
func (r *release) archives(plugins []string) error {
	modules, err := folderOf("tack-plugins/", plugins)
	if err != nil {
		return err
	}
	for _, p := range r.programs {
		binary, err := os.ReadFile(p.path)
		if err != nil {
			return err
		}
		var archive bytes.Buffer
		zipped := gzip.NewWriter(&archive)
		if err := errors.Join(pack(zipped, append([]entry{
			{name: "tack", content: binary, executable: true},
			{name: "kubectl-tack", link: "tack"},
			{name: "kubectl_complete-tack", link: "tack"},
		}, modules...)...), zipped.Close()); err != nil {
			return err
		}
		if err := r.write(fmt.Sprintf("tack_%s_%s_%s.tar.gz", r.version, p.os, p.arch), archive.Bytes()); err != nil {
			return err
		}
	}
	return r.checksums()
}

// checksums writes a file that "sha256sum --check" and "shasum --check" read.
func (r *release) checksums() error {
	files, err := os.ReadDir(r.out)
	if err != nil {
		return err
	}
	var lines []byte
	for _, file := range files {
		if !file.Type().IsRegular() || file.Name() == checksumsFile {
			continue
		}
		content, err := os.ReadFile(filepath.Join(r.out, file.Name()))
		if err != nil {
			return err
		}
		lines = fmt.Appendf(lines, "%x  %s\n", sha256.Sum256(content), file.Name())
	}
	return r.write(checksumsFile, lines)
}

func (r *release) write(name string, content []byte) error {
	path := filepath.Join(r.out, name)
	if err := os.WriteFile(path, content, 0o644); err != nil { //nolint:gosec // It is for publishing.
		return err
	}
	fmt.Println("Wrote", path)
	return nil
}
