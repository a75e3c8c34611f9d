package userfile

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2/maybe"
)

// Replace writes a file whole or not at all, except on Windows, which cannot. It
// follows a link, and keeps the permissions of a file that exists.
func Replace(path string, data []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path
	}
	if old, err := os.Stat(target); err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	if err := maybe.WriteFile(target, data, 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, withoutPath(err))
	}
	return nil
}
