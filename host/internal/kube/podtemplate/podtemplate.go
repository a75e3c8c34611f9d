// Package podtemplate compares pod templates by meaning, so that spelling out a
// default restarts nothing. Only the API server knows its defaults, so the
// package asks it, by dry run.
package podtemplate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/apierror"
)

// Equal reports whether two templates make the same pods.
type Equal func(a, b *corev1.PodTemplateSpec) (bool, error)

// Identical is an Equal for use without a server. It knows no defaults.
func Identical(a, b *corev1.PodTemplateSpec) (bool, error) {
	// The first comparison is several times as fast, and settles the usual case.
	return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b), nil
}

// Comparer compares templates, and caches the dry runs that each owner's last
// reconcile used.
type Comparer struct {
	client client.Client

	mu     sync.Mutex
	owners map[types.NamespacedName]defaulted
}

// defaulted maps a template's digest to the server's version of it, or to nil
// if the server refuses it.
type defaulted map[[sha256.Size]byte]*corev1.PodTemplateSpec

// NewComparer returns a comparer that makes its dry runs through c.
func NewComparer(c client.Client) *Comparer {
	return &Comparer{client: c, owners: map[types.NamespacedName]defaulted{}}
}

// For returns the Equal for one reconcile of an owner. A template that the
// server refuses is equal only to an identical template.
func (c *Comparer) For(ctx context.Context, owner types.NamespacedName) Equal {
	c.mu.Lock()
	last, used := c.owners[owner], defaulted{}
	c.owners[owner] = used
	c.mu.Unlock()

	withDefaults := func(template *corev1.PodTemplateSpec) (*corev1.PodTemplateSpec, error) {
		data, err := json.Marshal(template)
		if err != nil {
			return nil, err
		}
		digest := sha256.Sum256(data)
		result, ok := used[digest]
		if !ok {
			result, ok = last[digest]
		}
		if !ok {
			result, err = c.dryRun(ctx, owner.Namespace, template)
			if err != nil {
				return nil, err
			}
		}
		used[digest] = result
		return result, nil
	}
	return func(a, b *corev1.PodTemplateSpec) (bool, error) {
		if same, _ := Identical(a, b); same || !mayBeEqual(a, b) {
			return same, nil
		}
		a, err := withDefaults(a)
		if a == nil {
			return false, err
		}
		b, err = withDefaults(b)
		if b == nil {
			return false, err
		}
		return Identical(a, b)
	}
}

// Forget drops what is remembered for an owner.
func (c *Comparer) Forget(owner types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.owners, owner)
}

// mayBeEqual saves the dry runs when the templates differ where no default
// applies, as they do in most rollouts.
func mayBeEqual(a, b *corev1.PodTemplateSpec) bool {
	sameImage := func(x, y corev1.Container) bool { return x.Name == y.Name && x.Image == y.Image }
	return equality.Semantic.DeepEqual(a.Labels, b.Labels) &&
		equality.Semantic.DeepEqual(a.Annotations, b.Annotations) &&
		slices.EqualFunc(a.Spec.Containers, b.Spec.Containers, sameImage) &&
		slices.EqualFunc(a.Spec.InitContainers, b.Spec.InitContainers, sameImage)
}

func (c *Comparer) dryRun(
	ctx context.Context, namespace string, template *corev1.PodTemplateSpec,
) (*corev1.PodTemplateSpec, error) {
	probe := &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "tack-dry-run-"},
		Template:   *template.DeepCopy(),
	}
	placeholders := addPlaceholderVolumes(&probe.Template.Spec)
	err := c.client.Create(ctx, probe, client.DryRunAll)
	switch {
	case apierror.IsInvalidObject(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("ask the API server for a pod template's defaults: %w", err)
	}
	probe.Template.Spec.Volumes = slices.DeleteFunc(probe.Template.Spec.Volumes,
		func(v corev1.Volume) bool { return slices.Contains(placeholders, v.Name) })
	return &probe.Template, nil
}

// addPlaceholderVolumes declares each volume that is mounted but not declared,
// as a StatefulSet's claims are, so that the template passes validation. It
// returns the names that it added.
func addPlaceholderVolumes(spec *corev1.PodSpec) (added []string) {
	declare := func(name string) {
		if !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
			added = append(added, name)
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
			}})
		}
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, mount := range container.VolumeMounts {
			declare(mount.Name)
		}
		for _, device := range container.VolumeDevices {
			declare(device.Name)
		}
	}
	return added
}
