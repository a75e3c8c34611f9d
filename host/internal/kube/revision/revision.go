// Package revision keeps a workload's history in ControllerRevisions.
//
// The hash in a name only makes the name unique. The caller decides whether two
// revisions are the same by comparing their meaning, so a version of Tack that
// encodes templates differently still finds the revisions that an earlier
// version stored.
package revision

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/rollout"
)

// DefaultLimit is how many revisions are kept if the spec does not say.
const DefaultLimit = 10

// History is a workload's revisions, oldest first.
type History []*appsv1.ControllerRevision

// NewHistory orders revisions by number, then age, then name.
func NewHistory(revisions []*appsv1.ControllerRevision) History {
	return slices.SortedFunc(slices.Values(revisions), func(a, b *appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), ownership.OldestFirst(a, b))
	})
}

// Get returns the revision of that name, or nil.
func (h History) Get(name string) *appsv1.ControllerRevision {
	for _, r := range h {
		if r.Name == name {
			return r
		}
	}
	return nil
}

// Find returns the name of a revision that satisfies test, or "". It tries the
// revisions that the stored rollout names first, so that of two equivalent
// revisions it picks the one that starts no rollout. Then it tries the rest,
// newest first.
func (h History) Find(last *v1alpha1.Rollout, test func(name string) (bool, error)) (string, error) {
	var names []string
	if last != nil {
		names = append(names, last.Revision, last.StableRevision)
	}
	for _, r := range slices.Backward(h) {
		names = append(names, r.Name)
	}
	for _, name := range names {
		if found, err := test(name); err != nil {
			return "", err
		} else if found {
			return name, nil
		}
	}
	return "", nil
}

// Template describes the revision that a workload's spec calls for.
type Template struct {
	Owner metav1.Object
	Kind  schema.GroupVersionKind
	// Labels must satisfy the owner's selector.
	Labels map[string]string
	// Data is the JSON to store.
	Data []byte
	// Match is the name of the stored revision that is equivalent to Data, if
	// any.
	Match string
	// Collisions is the owner's status.collisionCount.
	Collisions int32
}

// Choice is the revision of a spec, and the write that makes it the newest.
type Choice struct {
	Name string
	// Collisions is the new value of the owner's status.collisionCount.
	Collisions int32
	// Stored is the existing revision, if any. Wanted is the revision to write,
	// or nil if no write is needed.
	Stored, Wanted *appsv1.ControllerRevision
}

// Choose reuses the matching revision, renumbered if it is not the newest, or
// makes a new one.
func (h History) Choose(t Template) Choice {
	next := int64(1)
	if len(h) > 0 {
		next = h[len(h)-1].Revision + 1
	}
	c := Choice{Name: t.Match, Collisions: t.Collisions, Stored: h.Get(t.Match)}
	if c.Stored != nil {
		if c.Stored != h[len(h)-1] {
			c.Wanted = c.Stored.DeepCopy()
			c.Wanted.Revision = next
		}
		return c
	}
	for c.Name = name(t, c.Collisions); h.Get(c.Name) != nil; c.Name = name(t, c.Collisions) {
		c.Collisions++
	}
	c.Wanted = &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{Namespace: t.Owner.GetNamespace(), Name: c.Name, Labels: maps.Clone(t.Labels)},
		Data:       runtime.RawExtension{Raw: canonical(t.Data)},
		Revision:   next,
	}
	ownership.Own(c.Wanted, t.Owner, t.Kind)
	return c
}

// canonical sorts the keys of JSON. The API server does that to a revision's data
// when it patches the metadata, and then refuses the patch if the bytes have
// changed. The garbage collector could never orphan such a revision.
func canonical(data []byte) []byte {
	var value any
	if utiljson.Unmarshal(data, &value) == nil {
		if sorted, err := utiljson.Marshal(value); err == nil {
			return sorted
		}
	}
	return data
}

// name is at most 63 characters long, as it is also a label value.
func name(t Template, collisions int32) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%d/%s", t.Kind.Kind, t.Owner.GetName(), collisions, t.Data))
	prefix := t.Owner.GetName()
	return fmt.Sprintf("%s-%x", strings.TrimRight(prefix[:min(len(prefix), 52)], "-."), digest[:5])
}

// Keep chooses the named revision without renumbering or creating it.
func (h History) Keep(name string, collisions int32) Choice {
	return Choice{Name: name, Collisions: collisions, Stored: h.Get(name)}
}

// Mark adds a rollout's record to the revision that Apply will write.
func (c *Choice) Mark(record rollout.Record) {
	if c.Wanted == nil && c.Stored != nil && !rollout.IsMarked(c.Stored, record) {
		c.Wanted = c.Stored.DeepCopy()
	}
	if c.Wanted != nil && record.Rollout != "" {
		rollout.Mark(c.Wanted, record)
	}
}

// ErrNameTaken means that another object has the name of a new revision. The
// caller must increment the owner's status.collisionCount.
var ErrNameTaken = errors.New("the revision's name is taken")

// Apply makes the choice's write, if it has one.
func (c Choice) Apply(ctx context.Context, w *expect.Writer, live client.Reader) error {
	var err error
	switch {
	case c.Wanted == nil:
	case c.Stored != nil:
		err = w.PatchUnchanged(ctx, c.Stored, c.Wanted)
	default:
		err = w.Create(ctx, c.Wanted)
		if apierrors.IsAlreadyExists(err) {
			err = c.classifyExisting(ctx, live, err)
		}
	}
	if err != nil {
		return fmt.Errorf("store revision %s: %w", c.Name, err)
	}
	return nil
}

// classifyExisting explains an AlreadyExists error. It returns ErrNameTaken for
// a real collision, and the original error if the cache just does not show a
// revision that an earlier leader created.
func (c Choice) classifyExisting(ctx context.Context, live client.Reader, alreadyExists error) error {
	existing := &appsv1.ControllerRevision{}
	if err := live.Get(ctx, client.ObjectKeyFromObject(c.Wanted), existing); err != nil {
		return err
	}
	controller := metav1.GetControllerOfNoCopy(existing)
	sameOwner := controller != nil && controller.UID == metav1.GetControllerOfNoCopy(c.Wanted).UID
	if sameOwner && ownership.IsManaged(existing) {
		return alreadyExists
	}
	return ErrNameTaken
}

// Expired returns the unused revisions that should be deleted: all but the
// newest keep.
func (h History) Expired(keep int, inUse func(name string) bool) History {
	unused := slices.DeleteFunc(slices.Clone(h), func(r *appsv1.ControllerRevision) bool {
		return inUse(r.Name) || r.DeletionTimestamp != nil
	})
	return unused[:max(len(unused)-max(keep, 0), 0)]
}
