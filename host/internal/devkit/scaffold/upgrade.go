package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/host/internal/util/userfile"
)

// Upgraded says what Upgrade did. Its paths are relative to the plugin's folder.
type Upgraded struct {
	// From is empty if the old copy did not record its version.
	From string `json:"from"`
	To   string `json:"to"`
	// Written and Removed list the files that changed.
	Written []string `json:"written"`
	Removed []string `json:"removed"`
	// Kept lists the author's files and edits in the copy, which stay as they were.
	Kept []string `json:"kept"`
	// Backup is a new folder with each written or removed file that may have held an edit, if any did.
	Backup string `json:"backup,omitempty"`
}

// upgrade is the plan for one plugin. Its paths are relative to the plugin's folder.
type upgrade struct {
	Upgraded
	dir string
	// old has the files of the copy as they are, and next what the written files will hold.
	old, next map[string][]byte
	// unsaved lists the files to back up.
	unsaved []string
}

// Upgrade replaces a plugin's copy of the SDK with this Tack's, and raises the requirements in its
// go.mod to match. It is safe to repeat or interrupt.
//
// An edit in the copy stays if Tack has not changed that file. Otherwise Upgrade changes nothing, unless
// force is set, which also allows going back to an older SDK. No edit is overwritten without a backup.
func Upgrade(dir string, force bool) (Upgraded, error) {
	fresh, needed, err := renderSDK()
	if err != nil {
		return Upgraded{}, err
	}
	u := &upgrade{
		Upgraded: Upgraded{To: sdk.Version(), Written: []string{}, Removed: []string{}, Kept: []string{}}, dir: dir,
	}
	u.next, err = needed.raise(dir)
	if err != nil {
		return Upgraded{}, err
	}
	u.old, err = readCopy(dir)
	if err != nil {
		return Upgraded{}, err
	}
	recorded := parseChecksums(u.old[checksumsFile])
	u.From = recorded.version
	u.compare(fresh, recorded)
	switch {
	case force:
	case semver.Compare(u.From, u.To) > 0:
		return Upgraded{}, fmt.Errorf("the copy is of SDK %s, and this tack has %s; "+
			"use a newer tack, or go back with --force", u.From, u.To)
	case len(recorded.sums) > 0 && len(u.unsaved) > 0:
		return Upgraded{}, fmt.Errorf("nothing was changed, because the upgrade would replace your edits in %s; "+
			"undo them, or use --force to move them to a backup", strings.Join(u.unsaved, ", "))
	}
	if err := u.apply(); err != nil {
		return Upgraded{}, fmt.Errorf("%w; run the command again to finish", err)
	}
	return u.Upgraded, nil
}

// readCopy reads the copy of the SDK. It refuses links and repositories, which are not Tack's to change.
func readCopy(dir string) (map[string][]byte, error) {
	files, root := map[string][]byte{}, filepath.Join(dir, sdkDir)
	err := filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist) && file == root:
			return nil
		case err != nil:
			return err
		case entry.Name() == ".git" || !entry.IsDir() && !entry.Type().IsRegular():
			return fmt.Errorf("%s is a link, a special file or a repository, so this is no plain copy of the SDK; "+
				"move it away, or update the SDK yourself", file)
		case entry.IsDir():
			return nil
		}
		name := sdkDir + filepath.ToSlash(strings.TrimPrefix(file, root))
		files[name], err = userfile.Bytes(file, nil, userfile.MaxBytes)
		return err
	})
	return files, err
}

// compare decides what happens to each file of the copy.
func (u *upgrade) compare(fresh map[string][]byte, recorded checksums) {
	for name, content := range fresh {
		if _, exists := u.old[name]; !exists {
			u.next[name] = content
		}
	}
	for _, name := range slices.Sorted(maps.Keys(u.old)) {
		content, wanted := fresh[name]
		was, known := recorded.sums[name]
		is := checksum(u.old[name])
		// In a copy without checksums, any Go file may be an old one of Tack's that would break the build.
		tacks := known || len(recorded.sums) == 0 && path.Ext(name) == ".go"
		switch {
		case wanted && is == checksum(content):
			continue
		case wanted && was == checksum(content), !wanted && !tacks:
			u.Kept = append(u.Kept, name)
			continue
		case wanted:
			u.next[name] = content
		default:
			u.Removed = append(u.Removed, name)
		}
		if is != was && name != checksumsFile {
			u.unsaved = append(u.unsaved, name)
		}
	}
	u.Written = append(u.Written, slices.Sorted(maps.Keys(u.next))...)
}

// apply writes the checksums last. After an interruption, each file therefore matches either them or
// the new SDK, and none looks edited.
func (u *upgrade) apply() error {
	if len(u.unsaved) > 0 {
		// The go command ignores a folder whose name starts with an underscore.
		backup, err := os.MkdirTemp(filepath.Join(u.dir, path.Dir(sdkDir)), "_tack-backup-")
		if err != nil {
			return err
		}
		u.Backup = path.Join(path.Dir(sdkDir), filepath.Base(backup))
		for _, name := range u.unsaved {
			if err := u.write(u.Backup+strings.TrimPrefix(name, sdkDir), u.old[name]); err != nil {
				return err
			}
		}
	}
	for _, name := range u.Removed {
		if err := os.Remove(filepath.Join(u.dir, name)); err != nil {
			return err
		}
		// This removes the folders that are now empty, and stops at the first that is not.
		for dir := path.Dir(name); dir != sdkDir && os.Remove(filepath.Join(u.dir, dir)) == nil; {
			dir = path.Dir(dir)
		}
	}
	for _, name := range u.Written {
		if name != checksumsFile {
			if err := u.write(name, u.next[name]); err != nil {
				return err
			}
		}
	}
	if content, changed := u.next[checksumsFile]; changed {
		return u.write(checksumsFile, content)
	}
	return nil
}

func (u *upgrade) write(name string, content []byte) error {
	file := filepath.Join(u.dir, name)
	//nolint:gosec // This is source code, and the umask applies.
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return userfile.Replace(file, content)
}
