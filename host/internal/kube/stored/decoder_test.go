package stored

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestADecoderAgreesWithDecode(t *testing.T) {
	var decoder Decoder
	for _, step := range []struct {
		name, uid, version, spec, status string
		sameSpec                         bool
	}{
		{"the first version", "a", "1", `{"replicas":1}`, `{}`, false},
		{"the same version", "a", "1", `{"replicas":1}`, `{}`, true},
		{"a new status", "a", "2", `{"replicas":1}`, `{"replicas":1}`, true},
		{"a new spec", "a", "3", `{"replicas":2}`, `{"replicas":1}`, false},
		{"a bad status", "a", "4", `{"replicas":2}`, `{"replicas":"x"}`, true},
		{"a bad spec", "a", "5", `{"replicas":"x"}`, `{}`, false},
		{"the bad spec again", "a", "5", `{"replicas":"x"}`, `{}`, false},
		{"a corrected spec", "a", "6", `{"replicas":2}`, `{}`, false},
		{"another object", "b", "6", `{"replicas":2}`, `{"replicas":3}`, false},
	} {
		u := New(v1alpha1.KindCloneSet)
		u.SetUID(types.UID(step.uid))
		u.SetResourceVersion(step.version)
		u.Object["spec"], u.Object["status"] = step.spec, step.status
		got, want := &v1alpha1.CloneSet{}, &v1alpha1.CloneSet{}
		sameSpec, err := decoder.Decode(u, got)
		wantErr := Decode(u, want)
		if sameSpec != step.sameSpec || (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %t and error %v, want %+v, %t and error %v",
				step.name, got, sameSpec, err, want, step.sameSpec, wantErr)
		}
		got.Spec.Replicas = nil // A caller may replace fields.
	}
}
