package extendeddaemonset

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/adoption"
	"tack.dev/tack/host/internal/apierror"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/podtemplate"
)

// What annotation AdoptedAs has in place of a hash. Pods store these.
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

// verdict says what a pod runs.
type verdict struct {
	// set is the replica set whose template it runs, or nil if there is none.
	set *replicaSet
	// resources is the hash of its variant, hashOther or hashPending.
	resources string
}

// adopted returns a copy of a pod that records the verdict and belongs to its replica set, or
// else to latest. Datadog's hashes stay, so that its controller could take the pod back.
func (v verdict) adopted(pod *corev1.Pod, latest *replicaSet) *corev1.Pod {
	to, owner, template := pod.DeepCopy(), latest, hashOther
	if v.set != nil {
		owner, template = v.set, v.set.Spec.TemplateGeneration
	}
	dropController(to)
	owner.putOn(to)
	to.Annotations[v1alpha1.AnnotationAdoptedAs] = template + "/" + v.resources
	return to
}

// podComparer compares pods with the templates of a snapshot that has a match. It makes one dry
// run for each variant.
type podComparer struct {
	*snapshot
	writer  client.Writer
	tailors map[*replicaSet]*tailor
	samples map[string]sampleResult
}

type sampleResult struct {
	sample *adoption.Sample
	err    error
}

func (s *snapshot) newPodComparer(writer client.Writer) *podComparer {
	return &podComparer{s, writer, map[*replicaSet]*tailor{}, map[string]sampleResult{}}
}

// verdictOn finds out what a pod runs. It fails if a dry run gets no answer.
func (c *podComparer) verdictOn(ctx context.Context, pod *corev1.Pod) (verdict, error) {
	template, resources := hashesOf(pod)
	candidates := slices.Concat([]*replicaSet{c.ownerOf(pod), c.match}, c.replicaSets)
	candidates = slices.DeleteFunc(candidates, func(set *replicaSet) bool { return set == nil || !set.usable() })
	for _, set := range candidates {
		if template == "" || template != set.Spec.TemplateGeneration {
			continue
		}
		if resources != hashPending && ownership.IsManaged(pod) {
			return verdict{set, resources}, nil
		}
		found, err := c.compareWith(ctx, set, pod)
		return verdict{set, found.resources}, err
	}
	for _, set := range candidates {
		found, err := c.compareWith(ctx, set, pod)
		switch {
		case set != c.match && apierror.IsRefusal(err): // An earlier template may be invalid.
		case err != nil:
			return verdict{}, err
		case found.sameTemplate:
			return verdict{set, found.resources}, nil
		}
	}
	if c.awaitsSetting(pod, c.variantFor(c.match, pod)) {
		return verdict{resources: hashPending}, nil
	}
	return verdict{resources: hashOther}, nil
}

// comparison is how a pod differs from the one that a replica set has for its node.
type comparison struct {
	differences []string
	// sameTemplate says that settings or node annotations can explain all the differences.
	sameTemplate bool
	// resources is as in a verdict.
	resources string
}

func (c *podComparer) compareWith(ctx context.Context, set *replicaSet, pod *corev1.Pod) (comparison, error) {
	v := c.variantFor(set, pod)
	sampled := order{set: set, node: dryRunNode, variant: v}
	sample, err := c.sample(ctx, sampled)
	if v.hash != "" && apierror.IsRefusal(err) {
		// The variant's resources are invalid, so no pod has them.
		sampled.variant = &variant{}
		sample, err = c.sample(ctx, sampled)
	}
	if err != nil {
		return comparison{}, err
	}
	wanted := sampled.renderForComparison()
	running := placedLike(pod, wanted)
	// differencesBut leaves out the resources of some containers.
	differencesBut := func(skip func(container string) bool) []string {
		probe := running.DeepCopy()
		for _, own := range wanted.Spec.Containers {
			i := slices.IndexFunc(probe.Spec.Containers, func(c corev1.Container) bool { return c.Name == own.Name })
			if i >= 0 && skip(own.Name) {
				probe.Spec.Containers[i].Resources = own.Resources
			}
		}
		return sample.Differences(probe, wanted)
	}
	overridden := func(container string) bool {
		_, now := v.resources[container]
		return now || hadOtherOverrides(pod, v)
	}

	found := comparison{sample.Differences(running, wanted), true, sampled.variant.hash}
	if len(found.differences) > 0 {
		found.sameTemplate = len(differencesBut(overridden)) == 0
		if len(differencesBut(func(string) bool { return true })) < len(found.differences) {
			found.resources = hashOther
		}
	}
	if c.awaitsSetting(pod, v) {
		found.resources = hashPending
	}
	return found, nil
}

func (c *podComparer) variantFor(set *replicaSet, pod *corev1.Pod) *variant {
	node := c.node(daemon.NodeOf(pod))
	if node == nil {
		return &variant{}
	}
	if c.tailors[set] == nil {
		c.tailors[set] = c.newTailor(set)
	}
	return c.tailors[set].variant(node)
}

func (c *podComparer) sample(ctx context.Context, o order) (*adoption.Sample, error) {
	key := o.variant.keyIn(o.set)
	result, known := c.samples[key]
	if !known {
		result.sample, result.err = adoption.NewSample(ctx, c.writer, o.render())
		c.samples[key] = result
	}
	return result.sample, result.err
}

// awaitsSetting reports whether a pod names a setting that has not been moved to Tack yet. If
// Tack made the pod or has judged its resources, the setting was there and has been deleted.
func (s *snapshot) awaitsSetting(pod *corev1.Pod, v *variant) bool {
	name := pod.Labels[v1alpha1.LabelSettingName]
	return name != "" && v.setting == nil && (!ownership.IsManaged(pod) || hasPendingResources(pod)) &&
		!slices.ContainsFunc(s.settings, func(s *setting) bool { return s.Name == name && s.fault == nil })
}

// hadOtherOverrides reports whether a pod may have got its resources from a node annotation, or
// from a setting other than the variant's. It does not show for which containers.
func hadOtherOverrides(pod *corev1.Pod, v *variant) bool {
	if name := pod.Labels[v1alpha1.LabelSettingName]; name != "" && (v.setting == nil || v.setting.Name != name) {
		return true
	}
	return pod.Annotations[v1alpha1.AnnotationNodeHash] != "" && v.setting == nil && v.hash == ""
}

// renderForComparison leaves out the labels and annotations that a controller sets.
func (o order) renderForComparison() *corev1.Pod {
	pod := o.render()
	maps.DeleteFunc(pod.Labels, func(key, _ string) bool { return slices.Contains(controllerKeys, key) })
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool { return slices.Contains(controllerKeys, key) })
	return pod
}

var controllerKeys = []string{
	v1alpha1.LabelManaged, v1alpha1.LabelReplicaSet, v1alpha1.LabelSettingName, v1alpha1.LabelSettingNamespace,
	v1alpha1.AnnotationTemplateHash, v1alpha1.AnnotationNodeHash, keyDaemonPod,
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
