package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/text"
	"tack.dev/tack/host/internal/webclient"
)

// maxCauseBytes leaves room for a guest's error text and Tack's words around it.
const maxCauseBytes = 2 << 10

// nextStatus describes a Plugin after an attempt at its spec. While nothing is
// serving it keeps the record of the last good version, whose source may return.
func nextStatus(plugin *v1alpha1.Plugin, serving *version, result attempt) *v1alpha1.PluginStatus {
	status := plugin.Status.DeepCopy()
	status.ObservedGeneration = plugin.Generation
	effect := "No version is serving."
	if serving != nil {
		description := serving.plugin.Description()
		status.SHA256, status.Source, status.Limits = serving.spec.SHA256, serving.spec.Source, serving.spec.Limits
		status.Signals, status.Version, status.Hooks = serving.spec.Signals, description.Version, nil
		if serving.backup != nil && result.uncopied == nil {
			status.Copy = serving.backup.ConfigMaps
		} else if serving.backup == nil || status.SHA256 != plugin.Status.SHA256 {
			status.Copy = nil
		}
		for _, hook := range description.Hooks {
			status.Hooks = append(status.Hooks, string(hook))
		}
		effect = fmt.Sprintf("The last good version, %s, is still serving.", ShortDigest(status.SHA256))
	}

	ready := metav1.Condition{
		Type:               v1alpha1.ConditionReady,
		Status:             metav1.ConditionTrue,
		Reason:             v1alpha1.ReasonLoaded,
		Message:            fmt.Sprintf("Module %s is serving.", ShortDigest(status.SHA256)),
		ObservedGeneration: plugin.Generation,
	}
	if failed := result.failed; failed != nil {
		cause := strings.TrimSuffix(text.Clean(failed.message, maxCauseBytes), ".")
		ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, failed.reason, cause+". "+effect
	}
	if result.uncopied != nil {
		ready.Message += " A manager that starts may need the registry, as no copy could be kept: " +
			text.Clean(webclient.Cause(result.uncopied), maxCauseBytes)
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}

// report writes a status that has changed, and deletes a copy that it no longer
// names.
func (r *reconciler) report(ctx context.Context, s *slot, plugin *v1alpha1.Plugin, status *v1alpha1.PluginStatus) error {
	if equality.Semantic.DeepEqual(&plugin.Status, status) {
		return nil
	}
	// A patch, as an update would need a spec that could be decoded.
	patch, err := jsonPatch(
		operation{"replace", "/metadata/resourceVersion", plugin.ResourceVersion},
		operation{"add", "/status", status},
	)
	if err != nil {
		return err
	}
	switch err := r.client.Status().Patch(ctx, named(plugin.Name), patch); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return nil // The newer object is on its way, and brings another pass.
	case err != nil:
		return fmt.Errorf("writing status: %w", err)
	}
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready.Status != metav1.ConditionTrue && ready.Reason != v1alpha1.ReasonPulling {
		s.log.Warn("Not ready", "reason", ready.Reason, "message", ready.Message)
	}
	if !slices.Equal(plugin.Status.Copy, status.Copy) {
		current := Installation{Digest: plugin.Spec.SHA256, client: r.sources.live, namespace: r.sources.namespace, name: plugin.Name}
		if err := current.Prune(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("An old copy stays until the next version loads", "error", err)
		}
	}
	return nil
}
