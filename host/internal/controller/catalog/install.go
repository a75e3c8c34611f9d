package catalog

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"tack.dev/tack/host/api/v1alpha1"
)

const (
	// chunkBytes keeps a chunk within a ConfigMap's limit of 1 MiB, even as base64 in a manifest.
	// The largest module needs fewer chunks of this size than a Plugin may list.
	chunkBytes = 720 << 10
	// pollInterval is how often Await looks at the Plugin.
	pollInterval = 100 * time.Millisecond
)

// Installation stores one module in a cluster as one Plugin. Call Apply, Await and then Prune. Any
// step may be repeated or interrupted.
type Installation struct {
	// Digest is the module's SHA-256.
	Digest string
	// ConfigMaps names the chunks, in order.
	ConfigMaps []string
	// Signature may be set before Apply. Without one, a Plugin keeps its own if its module stays the same.
	Signature string

	client    client.Client
	namespace string
	name      string
	chunks    [][]byte
}

// NewInstallation prepares a module's chunks. It does not check the module.
func NewInstallation(c client.Client, systemNamespace, name string, wasm []byte) *Installation {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	// Writing to memory cannot fail.
	_, _ = w.Write(wasm)
	_ = w.Close()

	in := &Installation{Digest: digestOf(wasm), client: c, namespace: systemNamespace, name: name}
	// A chunk's name depends on its content, so a new version never overwrites the version that is
	// serving. It also depends on the Plugin's name, so no two Plugins share a chunk.
	prefix := strings.TrimRight(name[:min(len(name), 200)], ".-")
	for chunk := range slices.Chunk(zipped.Bytes(), chunkBytes) {
		in.chunks = append(in.chunks, chunk)
		hash := digestOf([]byte(name + digestOf(chunk)))
		in.ConfigMaps = append(in.ConfigMaps, fmt.Sprintf("plugin-%s-%.16s", prefix, hash))
	}
	return in
}

// Plugin returns the Plugin as it is now, or nil if there is none. Its spec is
// empty if that cannot be decoded.
func (in *Installation) Plugin(ctx context.Context) (*v1alpha1.Plugin, error) {
	object := named(in.name)
	if err := in.client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	plugin := &v1alpha1.Plugin{}
	_ = decode(object, plugin) // The manager reports a bad spec in status.
	return plugin, nil
}

// Apply creates or updates the namespace, the chunks and the Plugin. In the Plugin it sets only the
// digest, the signature and the source. It reports whether the Plugin changed.
func (in *Installation) Apply(ctx context.Context) (changed bool, err error) {
	plugin, err := in.Plugin(ctx)
	if err != nil {
		return false, err
	}
	if plugin != nil && plugin.DeletionTimestamp != nil {
		return false, fmt.Errorf("the Plugin %s is being deleted; try again once it is gone", in.name)
	}
	// Chunks come first, so that a manager never sees a Plugin without them.
	if err := in.putChunks(ctx, plugin); err != nil {
		return false, err
	}

	source := v1alpha1.PluginSource{ConfigMaps: in.ConfigMaps}
	if plugin == nil {
		object := named(in.name)
		object.Object["spec"] = v1alpha1.PluginSpec{SHA256: in.Digest, Signature: in.Signature, Source: source}
		if err := in.client.Create(ctx, object); apierrors.IsAlreadyExists(err) {
			return in.Apply(ctx)
		} else if err != nil {
			return false, fmt.Errorf("creating the Plugin: %w", err)
		}
		// The Plugin now has a UID, so the chunks can get their owner reference.
		return true, in.putChunks(ctx, &v1alpha1.Plugin{ObjectMeta: metav1.ObjectMeta{UID: object.GetUID()}})
	}
	signature, sameModule := in.Signature, plugin.Spec.SHA256 == in.Digest
	if signature == "" && sameModule {
		signature = plugin.Spec.Signature
	}
	if sameModule && signature == plugin.Spec.Signature && slices.Equal(plugin.Spec.Source.ConfigMaps, in.ConfigMaps) {
		return false, nil
	}
	operations := []operation{
		{"add", "/spec/sha256", in.Digest}, {"add", "/spec/source", source}, {"add", "/spec/signature", signature},
	}
	if signature == "" { // Only a field that exists can be removed.
		operations = append(operations, operation{Op: "remove", Path: "/spec/signature"})
	}
	patch, err := jsonPatch(operations...)
	if err == nil {
		err = in.client.Patch(ctx, named(in.name), patch)
	}
	if err != nil {
		return false, fmt.Errorf("updating the Plugin: %w", err)
	}
	return true, nil
}

// putChunks creates or repairs each chunk. If owner is nil, it clears the chunks' owner references:
// those point to a deleted Plugin, and the garbage collector would delete the chunks.
func (in *Installation) putChunks(ctx context.Context, owner *v1alpha1.Plugin) error {
	var owners []metav1.OwnerReference
	if owner != nil {
		owners = []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.KindPlugin, Name: in.name, UID: owner.UID,
		}}
	}
	lostRace := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	for i, name := range in.ConfigMaps {
		err := retry.OnError(retry.DefaultBackoff, lostRace, func() error {
			chunk := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: in.namespace, Name: name}}
			_, err := controllerutil.CreateOrUpdate(ctx, in.client, chunk, func() error {
				metav1.SetMetaDataLabel(&chunk.ObjectMeta, v1alpha1.LabelChunk, "true")
				metav1.SetMetaDataAnnotation(&chunk.ObjectMeta, v1alpha1.AnnotationChunkOf, in.name)
				chunk.OwnerReferences = owners
				chunk.Data, chunk.BinaryData = nil, map[string][]byte{v1alpha1.ChunkKey: in.chunks[i]}
				return nil
			})
			// Create the namespace only when it is missing, so that users need no rights to
			// namespaces otherwise.
			if apierrors.IsNotFound(err) {
				namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: in.namespace}}
				if err := client.IgnoreAlreadyExists(in.client.Create(ctx, namespace)); err != nil {
					return fmt.Errorf("creating its namespace: %w", err)
				}
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("storing ConfigMap %s/%s: %w", in.namespace, name, err)
		}
	}
	return nil
}

// Await waits until the module is serving. It fails at once if the manager has rejected the module,
// and otherwise after the timeout, with the Plugin's Ready message.
func (in *Installation) Await(ctx context.Context, timeout time.Duration) error {
	var repairedAt string
	deadline := time.Now().Add(timeout)
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		plugin, err := in.Plugin(ctx)
		switch {
		case err != nil:
			return false, err
		case plugin == nil:
			return false, errors.New("someone deleted the Plugin meanwhile")
		case plugin.Spec.SHA256 != in.Digest && plugin.Spec.SHA256 != "":
			return false, fmt.Errorf("someone installed module %s meanwhile", ShortDigest(plugin.Spec.SHA256))
		}
		ready := meta.FindStatusCondition(plugin.Status.Conditions, v1alpha1.ConditionReady)
		if ready == nil || ready.ObservedGeneration != plugin.Generation {
			if time.Now().After(deadline) {
				return false, fmt.Errorf("no manager has reported on it within %s, so none seems to run; "+
					"it will be loaded once `tack manager` does", timeout)
			}
			return false, nil
		}
		if ready.Status == metav1.ConditionTrue && plugin.Status.SHA256 == in.Digest {
			return true, nil
		}
		// Keep waiting after an error about the source. The error may be out of date, because
		// repairing the chunks does not change the Plugin's generation.
		rejected := slices.Contains([]string{
			v1alpha1.ReasonModuleInvalid, v1alpha1.ReasonSignatureInvalid, v1alpha1.ReasonInvalidSpec,
		}, ready.Reason)
		if rejected || time.Now().After(deadline) {
			return false, fmt.Errorf("%s: %s", ready.Reason, ready.Message)
		}
		// A concurrent installation's Prune can delete chunks that no spec names yet.
		if ready.Reason == v1alpha1.ReasonSourceNotFound && repairedAt != plugin.ResourceVersion {
			repairedAt = plugin.ResourceVersion
			return false, in.putChunks(ctx, plugin)
		}
		return false, nil
	})
}

// Prune deletes this Plugin's chunks that neither its spec nor its status names. It deletes nothing
// while status is behind the spec, because a manager may be about to record an older version as the
// last good one.
func (in *Installation) Prune(ctx context.Context) error {
	chunks := &metav1.PartialObjectMetadataList{}
	chunks.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMapList"))
	err := in.client.List(ctx, chunks, client.InNamespace(in.namespace), client.HasLabels{v1alpha1.LabelChunk})
	if err != nil {
		return fmt.Errorf("listing old chunks: %w", err)
	}
	plugin, err := in.Plugin(ctx)
	if err != nil || plugin == nil || plugin.Spec.SHA256 != in.Digest ||
		plugin.Status.ObservedGeneration != plugin.Generation {
		return err
	}
	for _, chunk := range chunks.Items {
		if chunk.Annotations[v1alpha1.AnnotationChunkOf] != in.name || usesConfigMap(plugin, chunk.Name) {
			continue
		}
		err := in.client.Delete(ctx, &corev1.ConfigMap{ObjectMeta: chunk.ObjectMeta},
			client.Preconditions{UID: &chunk.UID})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("deleting the old chunk %s: %w", chunk.Name, err)
		}
	}
	return nil
}
