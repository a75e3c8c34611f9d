package signals

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/podclient"
)

// member holds the samples of one item's pod. Its sampler's lock guards it.
type member struct {
	pod *corev1.Pod
	// samples is never modified, only replaced, because reconciles keep it.
	samples map[string]abi.Signal
	// slots has an entry for each of the sampler's signals.
	slots []slot
	// dropped is true once the sampler no longer has this member.
	dropped bool
}

// slot is the state of one signal of one member.
type slot struct {
	// askedAt is when the latest request or query began, and zero before the first.
	askedAt time.Time
	// pending is true while that request has not ended.
	pending bool
	// sampledAt and hasValue repeat the sample, to save a look-up in each scan.
	sampledAt time.Time
	hasValue  bool
}

// isVoid reports whether the sample of a signal is missing or too early to be accepted.
func (m *member) isVoid(signal int, voidBefore time.Time) bool {
	at := m.slots[signal].sampledAt
	return at.IsZero() || at.Before(voidBefore)
}

// set stores a sample, and reports whether it says something else than the last one did.
func (m *member) set(signal int, name string, sample abi.Signal) (changed bool) {
	last := m.samples[name]
	samples := make(map[string]abi.Signal, len(m.slots))
	maps.Copy(samples, m.samples)
	samples[name] = sample
	m.samples = samples
	m.slots[signal].sampledAt, m.slots[signal].hasValue = sample.SampledAt, sample.Value != nil
	if last.Value != nil && sample.Value != nil {
		return *last.Value != *sample.Value
	}
	return last.Error != sample.Error
}

// samplesCarryOver reports whether what one pod answered also describes the other. A change of
// readiness counts, as it may be all that shows of a restart or an update in place.
func samplesCarryOver(old, next *corev1.Pod) bool {
	if old == next {
		return true
	}
	was, is := readiness(old), readiness(next)
	return old.UID == next.UID && old.Status.PodIP == next.Status.PodIP && old.Spec.NodeName == next.Spec.NodeName &&
		podclient.IsEnding(old) == podclient.IsEnding(next) &&
		was.Status == is.Status && was.LastTransitionTime.Equal(&is.LastTransitionTime)
}

func readiness(pod *corev1.Pod) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition
		}
	}
	return corev1.PodCondition{}
}
