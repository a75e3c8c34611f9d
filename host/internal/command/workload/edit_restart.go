package workload

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
)

const (
	// restartedAtKey is the annotation that kubectl uses for the same purpose.
	restartedAtKey = "kubectl.kubernetes.io/restartedAt"
	// restartedAtLayout has milliseconds, so that two restarts within one second differ.
	restartedAtLayout = "2006-01-02T15:04:05.000Z07:00"
)

// Restart makes a new revision that differs only in an annotation, so that every pod is replaced under the
// rules of any rollout.
func (w *Workload) Restart(ctx context.Context, now time.Time, o EditOptions) (Edited, error) {
	holders, err := w.templateHolders()
	if err == nil {
		err = w.checkRestarts()
	}
	if err != nil {
		return Edited{}, err
	}
	return w.edit(ctx, holders, templateEdit{
		editor: restarter, description: "tack rollout restart",
		// If the next apply removed the annotation, every pod would restart again.
		sticks: true,
		apply: func(template map[string]any) (bool, error) {
			return true, unstructured.SetNestedField(template, now.UTC().Format(restartedAtLayout),
				"metadata", "annotations", restartedAtKey)
		},
	}, o)
}

// checkRestarts returns an error if a new annotation would not restart the pods, or would also release a
// template that someone has stopped.
func (w *Workload) checkRestarts() error {
	if recorded, _ := w.recorded(); recorded.Rollout != nil {
		switch r := recorded.Rollout; r.Phase {
		case v1alpha1.RolloutAborted:
			return fmt.Errorf("the template of %s was aborted, and a restart would roll it out again; "+
				"first run: tack rollout undo %s", w, w.Argument())
		case v1alpha1.RolloutPaused:
			return fmt.Errorf("%s is paused (%s); resume or undo its rollout first", w, r.Reason)
		}
	}
	// A CloneSet's strategy has all the fields of a StatefulSet's that matter here, and no other kind has them.
	// The manager reports a strategy that cannot be decoded.
	var strategy v1alpha1.CloneSetUpdateStrategy
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(mapAt(podsSpec(w.Object), "updateStrategy"), &strategy)
	update := strategy.Settings()
	tuning := ptr.Deref(update.InPlaceUpdateStrategy, v1alpha1.InPlaceUpdateStrategy{})
	switch {
	case update.PodUpdatePolicy == v1alpha1.PodUpdateInPlaceOnly:
		return fmt.Errorf("%s never replaces a pod, as its podUpdatePolicy is InPlaceOnly; "+
			"to restart its containers, use tack recreate", w)
	case update.PodUpdatePolicy == v1alpha1.PodUpdateInPlaceIfPossible &&
		!inplace.MatchesAny(ptr.Deref(tuning.RestartOnAnnotations, inplace.DefaultRestartPatterns), restartedAtKey):
		return fmt.Errorf("%s would annotate its pods in place and restart nothing; add %q to "+
			"inPlaceUpdateStrategy.restartOnAnnotations, or use tack recreate", w, restartedAtKey)
	}
	return nil
}
