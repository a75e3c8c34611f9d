package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// once calls fill to make dir, unless some process has already done so. The
// folder is made in place because a conda prefix cannot be moved; a marker tells
// a whole one from what an interrupted attempt left.
func (i *installer) once(ctx context.Context, dir, activity string, fill func() error) error {
	if isComplete(dir) {
		return nil
	}
	if err := os.MkdirAll(i.cache, 0o750); err != nil {
		return fmt.Errorf("%w; set TACK_CACHE to a writable folder", err)
	}
	lock, err := lockFile(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if isComplete(dir) {
		return nil
	}
	fmt.Fprintf(i.progress, "%s into %s. This happens once, and can take a few minutes.\n", activity, dir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return os.WriteFile(filepath.Join(dir, completeMarker), nil, 0o600)
}

const completeMarker = ".complete"

func isComplete(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, completeMarker))
	return err == nil
}

// lockFile takes an exclusive lock, which lasts until the file is closed or this
// process ends.
func lockFile(ctx context.Context, path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			select {
			case <-time.After(pollInterval):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return nil, errors.Join(fmt.Errorf("lock %s: %w", path, err), file.Close())
	}
}
