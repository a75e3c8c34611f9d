package record

import (
	"container/list"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/util/text"
	"tack.dev/tack/host/internal/util/userfile"
)

const (
	decisionSuffix = ".yaml"
	failureSuffix  = ".failed.yaml"
	// draft starts the name of a file that is being written. Readers of cases skip hidden files.
	draft = ".tack-draft-"
	// File sizes are rounded up to a multiple of block, as on a disk. That also bounds the number
	// of files.
	block = 4 << 10
)

// recorded matches the paths that fileName makes. No other file is ever deleted.
var recorded = regexp.MustCompile(`^[-.a-z0-9]+/[0-9a-f]{1,12}/[-.a-z0-9]+_[-.a-z0-9]+_` +
	`(` + strings.Join(text.Strings(abi.Hooks()), "|") + `)_[0-9a-f]{16}(\.failed)?\.yaml$`)

// caseStore is a directory of cases with a size limit. When the directory is full, the oldest cases
// are deleted. Failures and decisions are each guaranteed half of the space, so that neither can
// crowd the other out.
type caseStore struct {
	root                *os.Root
	limit               int64
	decisions, failures caseList
	index               map[string]*list.Element
}

// caseList holds entries, oldest first, and their total size.
type caseList struct {
	entries list.List
	bytes   int64
}

type entry struct {
	name    string
	size    int64
	written time.Time
}

func openCaseStore(dir string, limit int64) (*caseStore, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	s := &caseStore{root: root, limit: limit, index: map[string]*list.Element{}}
	if err := s.scan(); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return s, nil
}

// scan counts the cases from earlier runs, and checks that the directory is writable.
func (s *caseStore) scan() error {
	files := s.root.FS()
	// Glob fails only on a bad pattern, and passes over what it cannot read.
	drafts, _ := fs.Glob(files, draft+"*")
	names, _ := fs.Glob(files, "*/*/*.yaml")
	probe := draft + rand.Text()
	if err := s.root.WriteFile(probe, nil, 0o600); err != nil {
		return err
	}
	for _, name := range append(drafts, probe) {
		_ = s.root.Remove(name) // One that stays is tried again at the next start.
	}
	var found []entry
	for _, name := range names {
		if info, err := s.root.Lstat(name); err == nil && info.Mode().IsRegular() && recorded.MatchString(name) {
			found = append(found, entry{name, onDisk(info.Size()), info.ModTime()})
		}
	}
	slices.SortStableFunc(found, func(a, b entry) int { return a.written.Compare(b.written) })
	for _, e := range found {
		s.add(e)
	}
	return s.makeRoom("", 0)
}

func onDisk(size int64) int64 { return max((size+block-1)/block, 1) * block }

func (s *caseStore) listFor(name string) *caseList {
	if strings.HasSuffix(name, failureSuffix) {
		return &s.failures
	}
	return &s.decisions
}

// has checks the disk rather than the index, because users move cases away.
func (s *caseStore) has(name string) bool {
	_, err := s.root.Lstat(name)
	return err == nil
}

// put adds a file atomically.
func (s *caseStore) put(name string, data []byte) error {
	size := onDisk(int64(len(data)))
	if most := min(s.limit/2, userfile.MaxBytes); size > most {
		return fmt.Errorf("the case is larger than %d KiB, which is the most for one under this --record-limit",
			most>>10)
	}
	s.drop(name)
	if err := s.makeRoom(name, size); err != nil {
		return err
	}
	temporary := draft + rand.Text()
	err := errors.Join(s.root.MkdirAll(path.Dir(name), 0o750), s.root.WriteFile(temporary, data, 0o640))
	if err == nil {
		err = s.root.Rename(temporary, name)
	}
	if err != nil {
		_ = s.root.Remove(temporary) // It may not exist.
		return err
	}
	s.add(entry{name: name, size: size})
	return nil
}

// makeRoom deletes the oldest cases until a new one fits.
func (s *caseStore) makeRoom(name string, size int64) error {
	for s.decisions.bytes+s.failures.bytes+size > s.limit {
		from, failures := &s.decisions, s.failures.bytes
		if s.listFor(name) == &s.failures {
			failures += size
		}
		if failures > s.limit/2 {
			from = &s.failures
		}
		oldest, _ := from.entries.Front().Value.(entry)
		if err := s.root.Remove(oldest.name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		s.drop(oldest.name)
		// These fail unless the folder is empty.
		_ = s.root.Remove(path.Dir(oldest.name))
		_ = s.root.Remove(path.Dir(path.Dir(oldest.name)))
	}
	return nil
}

func (s *caseStore) add(e entry) {
	p := s.listFor(e.name)
	p.bytes += e.size
	s.index[e.name] = p.entries.PushBack(e)
}

func (s *caseStore) drop(name string) {
	if element := s.index[name]; element != nil {
		p := s.listFor(name)
		e, _ := p.entries.Remove(element).(entry)
		p.bytes -= e.size
		delete(s.index, name)
	}
}
