package scenario

import (
	"context"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/userfile"
)

var nativeSetKind = appsv1.SchemeGroupVersion.WithKind("StatefulSet")

// selectSets parses those of the native StatefulSets that the manifest's RolloutGroup selects. The others are
// no part of the simulation, so their mistakes do not matter.
func (m *Manifest) selectSets(ctx context.Context, documents []userfile.Document) error {
	group, ok := m.workload.Object.(*v1alpha1.RolloutGroup)
	if !ok {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(group.Spec.Selector)
	if err != nil {
		return m.workload.errorf("spec.selector: %w", err)
	}
	total := 0
	for _, document := range documents {
		// If the metadata cannot be read, parsing the set reports why.
		if metadata, readable := metadataOf(document); readable && (!selector.Matches(labels.Set(metadata.Labels)) ||
			(metadata.Namespace != "" && metadata.Namespace != m.namespace)) {
			continue
		}
		set, err := m.parseObject(ctx, document, nativeSetKind, nil)
		if err != nil {
			return err
		}
		if total += replicasOf(set.Object); total > MaxSize {
			return set.errorf("the group's sets have more than %d replicas, the limit of a simulation", MaxSize)
		}
		m.sets = append(m.sets, set)
	}
	return nil
}

// metadataOf returns the metadata of a document, or false if it cannot be read.
func metadataOf(document userfile.Document) (metav1.ObjectMeta, bool) {
	var object metav1.PartialObjectMetadata
	data, err := document.KubectlJSON()
	readable := err == nil && json.Unmarshal(data, &object) == nil
	return object.ObjectMeta, readable
}

// errNoGroup says what a native StatefulSet needs in order to be simulated.
func errNoGroup(set userfile.Document) error {
	return fmt.Errorf("%s: Tack leaves this StatefulSet of apps/v1 alone; add a RolloutGroup that selects it",
		set.Position())
}
