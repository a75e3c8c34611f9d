package stored

import (
	"hash/maphash"
	"reflect"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
)

// An object is reconciled many times for each change to it, and copying a part
// costs a fraction of decoding it. So the latest few are kept, unless they are large.
const (
	recentParts    = 128
	maxRecentBytes = 16 << 10
)

var (
	recent     [recentParts]atomic.Pointer[decodedPart]
	recentSeed = maphash.MakeSeed()
)

type packedPart struct {
	of           reflect.Type
	part, packed string
}

// decodedPart is never modified. Its object has only that part.
type decodedPart struct {
	packedPart
	object runtime.Object
}

var partFields = map[string]string{"spec": "Spec", "status": "Status"}

// decodeRecent is decodePart, for less if the same part was decoded a moment ago.
func decodeRecent(part string, value any, target reflect.Value) error {
	packed, isPacked := value.(string)
	field := target.FieldByName(partFields[part])
	if !isPacked || len(packed) > maxRecentBytes || !field.IsValid() {
		return decodePart(part, value, target)
	}
	key := packedPart{target.Type(), part, packed}
	place := &recent[maphash.String(recentSeed, packed)%recentParts]
	known := place.Load()
	if known == nil || known.packedPart != key {
		blank := reflect.New(target.Type())
		if err := decodePart(part, value, blank.Elem()); err != nil {
			return err
		}
		known = &decodedPart{key, blank.Interface().(runtime.Object)}
		place.Store(known)
	}
	field.Set(reflect.ValueOf(known.object.DeepCopyObject()).Elem().FieldByName(partFields[part]))
	return nil
}
