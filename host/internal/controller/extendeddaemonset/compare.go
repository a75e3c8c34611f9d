package extendeddaemonset

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/apierror"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/podtemplate"
)

// The annotation AdoptedAs can have these words in place of a hash. They are a stored format.
const (
	// hashOther matches no template and no variant.
	hashOther = "other"
	// hashPending is for resources that come from a setting which Tack does not have yet.
	hashPending = "pending"
)

// hashesOf returns the hashes of the template and of the variant that a pod runs.
func hashesOf(pod *corev1.Pod) (template, resources string) {
	if adoptedAs, adopted := pod.Annotations[v1alpha1.AnnotationAdoptedAs]; adopted {
		template, resources, _ = strings.Cut(adoptedAs, "/")
		return template, resources
	}
	return pod.Annotations[v1alpha1.AnnotationTemplateHash], pod.Annotations[v1alpha1.AnnotationNodeHash]
}

// hasPendingResources reports whether a pod was adopted before its setting arrived.
func hasPendingResources(pod *corev1.Pod) bool {
	_, resources := hashesOf(pod)
	return resources == hashPending
}

// runsOtherTemplate reports whether an adopted pod matched no template when it was last compared.
func runsOtherTemplate(pod *corev1.Pod) bool {
	template, _ := hashesOf(pod)
	return template == hashOther
}

// identity says what a pod runs.
type identity struct {
	// set is the replica set whose template the pod runs, or nil if there is none.
	set *replicaSet
	// resources is the hash of the pod's variant, hashOther or hashPending.
	resources string
}

// adopted returns a copy of a pod with the identity recorded on it. The copy belongs to the identity's replica set,
// or to latest if there is none. Datadog's hashes stay, so that Datadog's controller could keep the pod.
func (id identity) adopted(pod *corev1.Pod, latest *replicaSet) *corev1.Pod {
	template := hashOther
	if id.set != nil {
		template = id.set.Spec.TemplateGeneration
	}
	to := withoutController(pod)
	cmp.Or(id.set, latest).own(to)
	to.Annotations[v1alpha1.AnnotationAdoptedAs] = template + "/" + id.resources
	return to
}

// podComparer compares pods with the templates of a snapshot, which must have a specSet.
type podComparer struct {
	*snapshot
	writer client.Writer
	// samples has the result of the one dry run that is made for each variant of a template.
	samples map[string]func() (*adoption.Sample, error)
}

func (s *snapshot) newPodComparer(writer client.Writer) *podComparer {
	return &podComparer{s, writer, map[string]func() (*adoption.Sample, error){}}
}

// identify finds out what a pod runs: by the pod's hash if a replica set has that hash, and otherwise by
// comparing the pod with each template. It fails if a dry run gets no answer.
func (c *podComparer) identify(ctx context.Context, pod *corev1.Pod) (identity, error) {
	template, resources := hashesOf(pod)
	candidates := c.usableSets(c.ownerOf(pod), c.specSet)
	for _, set := range candidates {
		if template == "" || template != set.Spec.TemplateGeneration {
			continue
		}
		if resources != hashPending && ownership.IsManaged(pod) {
			return identity{set, resources}, nil
		}
		found, err := c.compareWith(ctx, set, pod)
		return identity{set, found.resources}, err
	}
	for _, set := range candidates {
		found, err := c.compareWith(ctx, set, pod)
		switch {
		case set != c.specSet && apierror.IsRefusal(err): // An earlier template may be invalid.
		case err != nil:
			return identity{}, err
		case found.sameTemplate:
			return identity{set, found.resources}, nil
		}
	}
	if c.awaitsSetting(pod, c.specSet) {
		return identity{resources: hashPending}, nil
	}
	return identity{resources: hashOther}, nil
}

// comparison is how a pod differs from the pod that a replica set would create on the same node.
type comparison struct {
	differences []string
	// sameTemplate says that settings or node annotations can explain all the differences.
	sameTemplate bool
	// resources has the same meaning as in identity.
	resources string
}

func (c *podComparer) compareWith(ctx context.Context, set *replicaSet, pod *corev1.Pod) (comparison, error) {
	v := set.variantFor(c.node(daemon.NodeOf(pod)))
	sampled := newPod{set: set, node: dryRunNode, variant: v}
	sample, err := c.sample(ctx, sampled)
	if v.hash != "" && apierror.IsRefusal(err) {
		// The variant's resources are invalid, so no pod has them.
		sampled.variant = variant{}
		sample, err = c.sample(ctx, sampled)
	}
	if err != nil {
		return comparison{}, err
	}
	wanted := sampled.renderForComparison()
	running := placedLike(pod, wanted)
	differences, err := sample.Differences(running, wanted)
	if err != nil {
		return comparison{}, err
	}
	// differencesBut ignores the resources of the containers that skip accepts.
	differencesBut := func(skip func(container string) bool) []string {
		probe := running.DeepCopy()
		for _, own := range wanted.Spec.Containers {
			i := slices.IndexFunc(probe.Spec.Containers, func(c corev1.Container) bool { return c.Name == own.Name })
			if i >= 0 && skip(own.Name) {
				probe.Spec.Containers[i].Resources = own.Resources
			}
		}
		remaining, _ := sample.Differences(probe, wanted) // Resources never decide whether it fails.
		return remaining
	}
	overridden := func(container string) bool {
		_, hasOverride := v.resources[container]
		return hasOverride || hadOtherOverrides(pod, v)
	}

	found := comparison{differences, true, sampled.variant.hash}
	if len(found.differences) > 0 {
		found.sameTemplate = len(differencesBut(overridden)) == 0
		if len(differencesBut(func(string) bool { return true })) < len(found.differences) {
			found.resources = hashOther
		}
	}
	switch {
	case c.awaitsSetting(pod, set):
		found.resources = hashPending
	case found.resources == hashOther && found.sameTemplate && sampled.variant.hash != "":
		found.resources, err = c.resourcesWithoutVariant(ctx, set, pod)
	}
	return found, err
}

// resourcesWithoutVariant returns "" for a pod that has the template's own resources, and otherwise hashOther. Such
// a pod need not restart if its node's setting or annotation is removed.
func (c *podComparer) resourcesWithoutVariant(ctx context.Context, set *replicaSet, pod *corev1.Pod) (string, error) {
	plain := newPod{set: set, node: dryRunNode}
	sample, err := c.sample(ctx, plain)
	if apierror.IsRefusal(err) {
		return hashOther, nil
	} else if err != nil {
		return "", err
	}
	wanted := plain.renderForComparison()
	if differences, err := sample.Differences(placedLike(pod, wanted), wanted); err != nil || len(differences) > 0 {
		return hashOther, err
	}
	return "", nil
}

func (c *podComparer) sample(ctx context.Context, n newPod) (*adoption.Sample, error) {
	key := n.variant.keyIn(n.set)
	if c.samples[key] == nil {
		c.samples[key] = sync.OnceValues(func() (*adoption.Sample, error) {
			return adoption.NewSample(ctx, c.writer, n.render())
		})
	}
	return c.samples[key]()
}

// awaitsSetting reports whether a pod names a setting that has not been moved to Tack yet. It is false if
// Tack created the pod or has compared its resources, because then the setting existed and has been deleted.
func (s *snapshot) awaitsSetting(pod *corev1.Pod, set *replicaSet) bool {
	return s.namesMissingSetting(pod) && set.variantFor(s.node(daemon.NodeOf(pod))).setting == nil
}

func (s *snapshot) namesMissingSetting(pod *corev1.Pod) bool {
	name := pod.Labels[v1alpha1.LabelSettingName]
	return name != "" && (!ownership.IsManaged(pod) || hasPendingResources(pod)) &&
		!slices.ContainsFunc(s.settings, func(s *setting) bool { return s.Name == name && s.invalid == nil })
}

// hadOtherOverrides reports whether a pod may have got its resources from a node annotation, or from a
// setting other than the variant's. The pod does not record which containers those applied to.
func hadOtherOverrides(pod *corev1.Pod, v variant) bool {
	if name := pod.Labels[v1alpha1.LabelSettingName]; name != "" && (v.setting == nil || v.setting.Name != name) {
		return true
	}
	return pod.Annotations[v1alpha1.AnnotationNodeHash] != "" && v.setting == nil && v.hash == ""
}

// renderForComparison leaves out the labels and annotations that a controller sets.
func (n newPod) renderForComparison() *corev1.Pod {
	pod := n.render()
	for _, key := range []string{
		v1alpha1.LabelManaged, v1alpha1.LabelReplicaSet, v1alpha1.LabelSettingName, v1alpha1.LabelSettingNamespace,
		v1alpha1.AnnotationTemplateHash, v1alpha1.AnnotationNodeHash, keyDaemonPod,
	} {
		delete(pod.Labels, key)
		delete(pod.Annotations, key)
	}
	return pod
}

// placedLike returns a copy of a pod with Tack's tolerations, and tied to a node as wanted is.
// Datadog's controller adds fewer tolerations, and either sets nodeName or overwrites the
// matchFields of the node affinity.
func placedLike(pod, wanted *corev1.Pod) *corev1.Pod {
	placed := pod.DeepCopy()
	placed.Spec.Tolerations = tolerations(&placed.Spec)
	terms, wantedTerms := podtemplate.RequiredTerms(&placed.Spec), podtemplate.RequiredTerms(&wanted.Spec)
	for i := range terms {
		terms[i].MatchFields = wantedTerms[min(i, len(wantedTerms)-1)].MatchFields
	}
	return placed
}
