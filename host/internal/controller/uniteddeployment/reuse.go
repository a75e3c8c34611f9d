package uniteddeployment

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

// reusable is the work that the reconciles of a rollout would repeat for each subset, although a step changes only
// a few subsets. Each result is kept beside all that it was computed from, and is used only if that is the same.
// So no event needs to be seen, and losing a result costs only time. The zero value is empty.
type reusable struct {
	decoder stored.Decoder
	// validated is nil unless the spec is valid. Nothing else here outlasts a change of the spec.
	validated *validSpec
	pods      podMemo
	// decoded has the workloads of Tack's own kinds, which the caches hold as JSON.
	decoded map[types.UID]workload
	// comparisons were made on basis.
	basis       comparisonBasis
	comparisons map[types.UID]*comparison
}

// decode sets the snapshot's UnitedDeployment, and validates it.
func (s *snapshot) decode(cached *unstructured.Unstructured) {
	last := s.reusable
	s.ud = &v1alpha1.UnitedDeployment{}
	sameSpec, err := last.decoder.Decode(cached, s.ud)
	if !sameSpec {
		*last = reusable{decoder: last.decoder}
	}
	switch {
	case err != nil:
		s.invalid = err
	case last.validated != nil:
		s.validSpec = *last.validated
	default:
		if s.invalid = s.validate(); s.invalid == nil {
			last.validated = new(s.validSpec)
		}
	}
}

// workload is like asWorkload, and decodes each version of an object once. It adds what it returns to used.
func (r *reusable) workload(object client.Object, used map[types.UID]workload) (workload, error) {
	if _, packed := object.(*unstructured.Unstructured); !packed {
		return asWorkload(object)
	}
	w := r.decoded[object.GetUID()]
	if w == nil || w.GetResourceVersion() != object.GetResourceVersion() {
		var err error
		if w, err = asWorkload(object); err != nil {
			return nil, err
		}
	}
	used[w.GetUID()] = w
	return w, nil
}
