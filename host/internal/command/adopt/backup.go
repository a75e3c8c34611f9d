package adopt

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/internal/util/userfile"
)

const (
	backupHeader = `# Saved by tack adopt. To go back, delete Tack's objects with --cascade=orphan, and
# apply this file. Keep the comment at the end: an interrupted move resumes from it.
`
	// recordPrefix starts the line that holds the backup itself. Base64 keeps it one YAML comment.
	recordPrefix = "\n# tack-adopt-v1: "
)

// backup holds the old objects as they were before the move.
type backup struct {
	Workload object `json:"workload"`
	// Sets are the subsets' Advanced StatefulSets or CloneSets. Native subsets are not deleted, so need no copy.
	Sets        []object `json:"sets,omitempty"`
	Settings    []object `json:"settings,omitempty"`
	Autoscalers []object `json:"autoscalers,omitempty"`
	Revisions   []object `json:"revisions,omitempty"`
	ReplicaSets []object `json:"replicaSets,omitempty"`
	// Witnesses are the UIDs of some of the pods and claims. They tie the file to one cluster.
	Witnesses []types.UID `json:"witnesses,omitempty"`
	// Finished is set once Tack's workload exists. Such a backup is never resumed.
	Finished bool `json:"finished,omitempty"`
}

// isOf reports whether the saved workload has the kind, namespace and name of the request's.
func (b *backup) isOf(r Request) bool {
	return nameOf(b.Workload) == r.Source.String() && b.Workload.GetNamespace() == r.Namespace
}

// created reports whether an object of Tack's comes from this move.
func (b *backup) created(o object) bool {
	return o.GetAnnotations()[annotationAdoptedFrom] == string(b.Workload.GetUID())
}

// doomed returns the objects that the move deletes.
func (b *backup) doomed() []object {
	return slices.Concat([]object{b.Workload}, b.Sets, b.ReplicaSets, b.Settings)
}

// readBackup returns nil if there is no file.
func readBackup(path string) (*backup, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, checkFolder(path)
	}
	_, content, err := userfile.Text(path, nil)
	if err != nil {
		return nil, err
	}
	b := &backup{}
	_, line, _ := bytes.Cut(content, []byte(recordPrefix))
	line, _, _ = bytes.Cut(line, []byte("\n"))
	record, err := base64.StdEncoding.AppendDecode(nil, line)
	if err != nil || json.Unmarshal(record, b) != nil || b.Workload == nil {
		return nil, fmt.Errorf("%s is not a backup of tack adopt, and is never overwritten; "+
			"choose another path with --backup", path)
	}
	return b, nil
}

func checkFolder(path string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("the folder of --backup cannot be used: %w", err)
	}
	return nil
}

// write saves the backup, with documents that kubectl can apply to go back. Those leave out the
// revisions, which stay in the cluster, and Datadog's replica sets: its controller would take one
// without an owner for the active one, and then manage nothing. A Deployment's ReplicaSets are
// included, as the Deployment might give new ones another hash than the pods have.
func (b *backup) write(path string) error {
	var exports, replicaSets []object
	if kindOf(b.Workload) == deploymentKind {
		replicaSets = b.ReplicaSets
	}
	for _, o := range slices.Concat(b.Settings, b.Sets, replicaSets, []object{b.Workload}, b.Autoscalers) {
		exports = append(exports, export(o))
	}
	documents, err := encode(exports)
	if err != nil {
		return err
	}
	record, err := json.Marshal(b)
	if err != nil {
		return err
	}
	content := slices.Concat([]byte(backupHeader), documents, []byte(recordPrefix))
	content = append(base64.StdEncoding.AppendEncode(content, record), '\n')
	if len(content) > userfile.MaxBytes {
		return fmt.Errorf("the old objects take more than %d MiB; lower revisionHistoryLimit", userfile.MaxBytes>>20)
	}
	// Templates may hold secrets.
	return maybe.WriteFile(path, content, 0o600)
}
