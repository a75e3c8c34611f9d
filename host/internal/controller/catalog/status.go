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
	"tack.dev/tack/host/internal/plugin/webclient"
	"tack.dev/tack/host/internal/util/text"
)

// maxCauseBytes leaves room for a guest's error text and Tack's words around it.
const maxCauseBytes = 2 << 10

// nextStatus returns a Plugin's status after an attempt to load its spec. While nothing is serving,
// status lists no hooks, but still records the last good version, because its source may come back.
func nextStatus(plugin *v1alpha1.Plugin, serving *version, result attempt) *v1alpha1.PluginStatus {
	status := plugin.Status.DeepCopy()
	status.ObservedGeneration, status.Hooks = plugin.Generation, nil
	effect, signed := "No version is serving.", ""
	if serving != nil {
		spec, about := &serving.spec, serving.about
		status.SHA256, status.Signature, status.Source = spec.SHA256, spec.Signature, spec.Source
		status.Limits, status.Signals, status.Actions = spec.Limits, spec.Signals, spec.Actions
		status.Version, status.SDKVersion, status.Hooks = about.version, about.sdkVersion, about.hooks
		if serving.backup != nil && result.uncopied == nil {
			status.Copy = serving.backup.ConfigMaps
		} else if serving.backup == nil || status.SHA256 != plugin.Status.SHA256 {
			status.Copy = nil
		}
		if serving.signer != "" {
			signed = fmt.Sprintf(" It is signed by key %s.", serving.signer)
		}
		effect = fmt.Sprintf("The last good version, %s, is still serving.", ShortDigest(status.SHA256))
	} else if lost := result.lost; lost != nil && !lost.pending() {
		effect += fmt.Sprintf(" The last good version, %s, fails with %s.", ShortDigest(status.SHA256), lost.reason)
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
	ready.Message += signed
	if result.uncopied != nil {
		ready.Message += " A manager that starts may need the registry, as no copy could be kept: " +
			text.Clean(webclient.Cause(result.uncopied), maxCauseBytes)
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	return status
}

// writeStatus writes a status that has changed, and deletes a copy of a module that the status no
// longer names.
func (r *reconciler) writeStatus(
	ctx context.Context, s *loader, plugin *v1alpha1.Plugin, status *v1alpha1.PluginStatus,
) error {
	if equality.Semantic.DeepEqual(&plugin.Status, status) {
		return nil
	}
	// Use a patch, because an update would have to send a spec that may not be decodable.
	patch, err := jsonPatch(
		operation{"replace", "/metadata/resourceVersion", plugin.ResourceVersion},
		operation{"add", "/status", status},
	)
	if err != nil {
		return err
	}
	switch err := r.client.Status().Patch(ctx, named(plugin.Name), patch); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return nil // The watch will deliver the newer object, and that requeues the Plugin.
	case err != nil:
		return fmt.Errorf("writing status: %w", err)
	}
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready.Status != metav1.ConditionTrue && ready.Reason != v1alpha1.ReasonPulling {
		s.log.Warn("Not ready", "reason", ready.Reason, "message", ready.Message)
	}
	if !slices.Equal(plugin.Status.Copy, status.Copy) {
		current := Installation{
			Digest: plugin.Spec.SHA256, client: r.sources.live, namespace: r.sources.namespace, name: plugin.Name,
		}
		if err := current.Prune(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("An old copy stays until the next version loads", "error", err)
		}
	}
	return nil
}
