package expect

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"tack.dev/tack/host/internal/kube/apierror"
)

// Writer writes on behalf of one owner and records what the cache must show
// afterwards. Its methods are safe for concurrent use. They never modify their
// arguments, so cached objects need not be copied.
type Writer struct {
	tracker *Tracker
	// owner is nil if nothing is to be recorded.
	owner *types.NamespacedName
}

// For returns the writer of an owner.
func (t *Tracker) For(owner types.NamespacedName) *Writer { return &Writer{t, &owner} }

// Untracked returns a writer that records nothing.
func (t *Tracker) Untracked() *Writer { return &Writer{tracker: t} }

// Create creates the object. It resolves generateName itself, so that the
// object can be found even if the server's response is lost.
func (w *Writer) Create(ctx context.Context, object client.Object) error {
	return w.create(ctx, clone(object))
}

// CreatePod is like Create, and returns the pod as the server has it, for use in a further write.
func (w *Writer) CreatePod(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	created := pod.DeepCopy()
	return created, w.create(ctx, created)
}

func (w *Writer) create(ctx context.Context, created client.Object) error {
	if created.GetName() == "" {
		const maxPrefix = 58
		prefix := created.GetGenerateName()
		created.SetName(prefix[:min(len(prefix), maxPrefix)] + w.tracker.NameSuffix())
	}
	err := w.tracker.client.Create(ctx, created)
	return w.recordOutcome(created, expectation{version: created.GetResourceVersion()}, err)
}

// Patch applies the difference between from and to, if the object still has the
// same UID.
func (w *Writer) Patch(ctx context.Context, from, to client.Object) error {
	patch, err := Diff(from, to)
	if err != nil {
		return err
	}
	return w.send(ctx, from, patch)
}

// PatchUnchanged is like Patch, but requires the same resource version.
func (w *Writer) PatchUnchanged(ctx context.Context, from, to client.Object) error {
	data, err := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{}).Data(to)
	if err != nil {
		return err
	}
	return w.send(ctx, from, client.RawPatch(types.MergePatchType, data))
}

// PatchStatusUnchanged is like PatchUnchanged, for the status subresource.
func (w *Writer) PatchStatusUnchanged(ctx context.Context, from, to client.Object) error {
	patched := clone(to)
	patch := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})
	err := w.tracker.client.Status().Patch(ctx, patched, patch)
	return w.recordOutcome(from, expectation{version: patched.GetResourceVersion()}, err)
}

func (w *Writer) send(ctx context.Context, object client.Object, patch client.Patch) error {
	patched := clone(object)
	err := w.tracker.client.Patch(ctx, patched, patch)
	// A patch may take the object out of the cache's filter, as a release does.
	// Wait finds that out from the live object.
	return w.recordOutcome(object, expectation{version: patched.GetResourceVersion()}, err)
}

// PatchPod sends a strategic merge patch to a pod or, if subresource is set, to
// that subresource. The patch must carry its own precondition. PatchPod returns
// the updated pod, for use in a further write.
func (w *Writer) PatchPod(
	ctx context.Context, pod *corev1.Pod, subresource string, fields map[string]any,
) (*corev1.Pod, error) {
	patched, err := SendPodPatch(ctx, w.tracker.client, pod, subresource, fields, &client.PatchOptions{})
	if patched == nil {
		return nil, err
	}
	return patched, w.recordOutcome(pod, expectation{version: patched.ResourceVersion}, err)
}

// SendPodPatch is like PatchPod, but takes options and records nothing. It
// returns a nil pod if no request was sent.
func SendPodPatch(
	ctx context.Context, c client.Client, pod *corev1.Pod, subresource string, fields map[string]any,
	options *client.PatchOptions,
) (*corev1.Pod, error) {
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	patch := client.RawPatch(types.StrategicMergePatchType, data)
	patched := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
	if subresource == "" {
		return patched, c.Patch(ctx, patched, patch, options)
	}
	return patched, c.SubResource(subresource).Patch(ctx, patched, patch,
		&client.SubResourcePatchOptions{PatchOptions: *options})
}

// Diff returns a merge patch from one state of an object to another. The patch
// includes the UID, so the server refuses it if the object has been recreated.
func Diff(from, to client.Object) (client.Patch, error) {
	// Clearing the UID of from makes the UID of to appear in the patch.
	from = clone(from)
	from.SetUID("")
	data, err := client.MergeFrom(from).Data(to)
	return client.RawPatch(types.MergePatchType, data), err
}

// Delete deletes the object, by default in the background, if it still has the same UID. An
// object that is already gone counts as deleted.
func (w *Writer) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	uid := object.GetUID()
	err := w.tracker.client.Delete(ctx, object, append([]client.DeleteOption{
		client.Preconditions{UID: &uid}, client.PropagationPolicy(metav1.DeletePropagationBackground),
	}, options...)...)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		err = nil
	}
	return w.recordOutcome(object, expectation{gone: true, uid: uid}, err)
}

// Evict is like Delete for a pod, but the API server refuses it with 429 if the pod's PodDisruptionBudget
// allows no disruption.
func (w *Writer) Evict(ctx context.Context, pod *corev1.Pod) error {
	name := metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}
	eviction := &policyv1.Eviction{
		ObjectMeta: name, DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}
	err := w.tracker.client.SubResource("eviction").Create(ctx, &corev1.Pod{ObjectMeta: name}, eviction)
	// A conflict may be about the budget and not about the UID, so it does not show that the pod is gone.
	return w.recordOutcome(pod, expectation{gone: true, uid: pod.UID}, client.IgnoreNotFound(err))
}

// SetStatus replaces the status of an object of one of Tack's kinds, if the
// object still has the given resource version. It returns the new resource
// version. The spec is neither sent nor decoded, so this works even if the spec
// is invalid.
func (w *Writer) SetStatus(ctx context.Context, object client.Object, version string, status any) (string, error) {
	kind, err := apiutil.GVKForObject(object, w.tracker.client.Scheme())
	if err != nil {
		return "", err
	}
	data, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": version},
		{"op": "add", "path": "/status", "value": status},
	})
	if err != nil {
		return "", fmt.Errorf("encode status: %w", err)
	}
	target := reference(kind, object)
	err = w.tracker.client.Status().Patch(ctx, target, client.RawPatch(types.JSONPatchType, data))
	return target.GetResourceVersion(), w.recordOutcome(object, expectation{version: target.GetResourceVersion()}, err)
}

// SetMetadata is like PatchUnchanged, for a status that is kept in an annotation. Like SetStatus, it returns the
// new resource version.
func (w *Writer) SetMetadata(ctx context.Context, from, to client.Object) (string, error) {
	patched := clone(to)
	err := w.tracker.client.Patch(ctx, patched, client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{}))
	version := patched.GetResourceVersion()
	return version, w.recordOutcome(from, expectation{version: version}, err)
}

// SetFinalizer adds or removes a finalizer. Like SetStatus, it requires the
// given resource version and returns the new one.
func (w *Writer) SetFinalizer(
	ctx context.Context, object client.Object, version, name string, present bool,
) (string, error) {
	kind, err := apiutil.GVKForObject(object, w.tracker.client.Scheme())
	if err != nil {
		return "", err
	}
	finalizers := slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(f string) bool { return f == name })
	if present {
		finalizers = append(finalizers, name)
	}
	metadata := map[string]any{"resourceVersion": version, "finalizers": finalizers}
	data, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return "", err
	}
	target := reference(kind, object)
	err = w.tracker.client.Patch(ctx, target, client.RawPatch(types.MergePatchType, data))
	if err != nil {
		err = fmt.Errorf("write finalizer %s: %w", name, err)
	}
	return target.GetResourceVersion(), w.recordOutcome(object, expectation{version: target.GetResourceVersion()}, err)
}

// recordOutcome records e if the write succeeded, and nothing if the write
// certainly had no effect. After any other error it records an unknown outcome,
// because the write may have been stored. It returns err.
func (w *Writer) recordOutcome(object client.Object, e expectation, err error) error {
	switch {
	case w.owner == nil:
	case err == nil:
		w.tracker.record(*w.owner, object, e)
	case !apierror.NotStored(err):
		w.tracker.record(*w.owner, object, expectation{})
	}
	return err
}

func clone(object client.Object) client.Object {
	copied, _ := object.DeepCopyObject().(client.Object)
	return copied
}

func reference(kind schema.GroupVersionKind, object client.Object) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(kind)
	u.SetNamespace(object.GetNamespace())
	u.SetName(object.GetName())
	return u
}

// IsGone reports whether a patch with a UID failed because its object was deleted or replaced.
func IsGone(err error) bool {
	cause, invalid := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid)
	return apierrors.IsNotFound(err) || (invalid && cause.Field == "metadata.uid")
}
