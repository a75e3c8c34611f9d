package signals

import (
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
)

// split separates the signals of the workload from those of each item.
func split(signals []Signal) (ofWorkload, ofItems []Signal) {
	for _, signal := range signals {
		if signal.HTTP != nil || signal.By != "" {
			ofItems = append(ofItems, signal)
		} else {
			ofWorkload = append(ofWorkload, signal)
		}
	}
	return ofWorkload, ofItems
}

// ItemSignals names the signals that are sampled for each item. It starts nothing.
func (f *Feed) ItemSignals() (names []string) {
	_, wanted := split(f.signals())
	for _, signal := range wanted {
		names = append(names, signal.Name)
	}
	return names
}

// ReadItems returns the latest samples by item and signal, which are read-only, and starts or
// continues sampling. A sample from before voidBefore is returned too. It is taken again as soon as
// that can help, and the feed wakes the workload once no such sample is left.
func (f *Feed) ReadItems(
	workload abi.Workload, pods map[string]*corev1.Pod, voidBefore time.Time,
) map[string]map[string]abi.Signal {
	_, wanted := split(f.signals())
	workload = identity(workload)

	f.mu.Lock()
	defer f.mu.Unlock()
	if s := f.sampler; s != nil && s.workload == workload && reflect.DeepEqual(s.signals, wanted) {
		if samples, running := s.read(pods, voidBefore); running {
			return samples
		}
	}
	f.stopSampler()
	if len(wanted) == 0 {
		return nil
	}
	f.sampler = newSampler(f.fetcher, wanted, workload, f.wake)
	samples, _ := f.sampler.read(pods, voidBefore)
	go f.sampler.run()
	return samples
}

func (f *Feed) stopSampler() {
	if f.sampler != nil {
		f.sampler.stop()
		f.sampler = nil
	}
}
