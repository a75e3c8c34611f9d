package faults

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/simulation"
)

// editAnyKind makes a random edit or request that applies to workloads of every
// kind.
func (r *run) editAnyKind() {
	switch choice := r.IntN(11); {
	case choice < 3:
		r.rollOut(r.drawImageTag())
	case choice < 6:
		r.setTemplate(pick(r.rng, r.templates...))
	case choice < 9:
		r.request(pick(r.rng, v1alpha1.VerbPause, v1alpha1.VerbResume, v1alpha1.VerbPromote, v1alpha1.VerbAbort,
			v1alpha1.VerbAbort, v1alpha1.VerbRetry))
	case choice < 10:
		r.resize()
	case r.oneIn(2):
		r.change("lists no plugins", func(o client.Object) { setPlugins(o, nil) })
	default:
		r.installPlugins()
		r.change("lists other plugins", func(o client.Object) { setPlugins(o, r.drawPlugins()) })
	}
}

func (r *run) rollOutAny() {
	if r.oneIn(6) {
		r.resize()
	} else {
		r.rollOut(r.drawImageTag())
	}
}

// drawImageTag decides whether a new image works, and how it fails if not.
func (r *run) drawImageTag() string {
	if isDaemon(r.workload) && r.oneIn(3) {
		return breaking + pick(r.rng, "", inOneZone) + pick(r.rng, "", later)
	}
	return pick(r.rng, working, working, working, working, crashing, unready)
}

// rollOut sets a new image. Sometimes it also changes the resources, or a field
// that cannot be updated in place.
func (r *run) rollOut(tag string) {
	template := r.templateOf(r.live())
	c := &template.Spec.Containers[0]
	c.Image = fmt.Sprint("app:", tag, r.next())
	if r.oneIn(4) {
		c.WorkingDir = fmt.Sprint("/", r.serial)
	}
	if r.oneIn(8) {
		c.Resources = r.drawResources()
	}
	r.templates = append(r.templates, *template)
	r.setTemplate(*template)
}

// resize changes only the template's resources.
func (r *run) resize() {
	template := r.templateOf(r.live())
	template.Spec.Containers[0].Resources = r.drawResources()
	r.templates = append(r.templates, *template)
	r.setTemplate(*template)
}

func (r *run) setTemplate(template corev1.PodTemplateSpec) {
	if isGroup(r.workload) {
		r.setGroupTemplate(template)
		return
	}
	r.change("sets the template to "+versionOf(&template.Spec), func(o client.Object) {
		must(kinds.EditTemplate(o, func(t *corev1.PodTemplateSpec) { *t = template }))
	})
}

func (r *run) request(verb v1alpha1.RolloutVerb) {
	force := !r.injecting || r.oneIn(2)
	data, err := json.Marshal(v1alpha1.RolloutRequest{ID: strconv.Itoa(r.next()), Verb: verb, Force: force})
	must(err)
	r.change("asks to "+string(verb), func(o client.Object) {
		annotate(o, v1alpha1.AnnotationRolloutRequest, string(data))
	})
}

func annotate(object client.Object, key, value string) {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: value}))
}

func works(version string) bool { return strings.Contains(version, ":"+working) }

// removeBlockers undoes the edits that rightly keep a rollout from finishing.
// It makes no edit that is not needed, because any edit causes a reconcile and
// could hide a missing requeue.
func (r *run) removeBlockers() {
	if isGroup(r.workload) {
		r.removeGroupBlockers()
		return
	}
	stable := slices.IndexFunc(r.templates, func(t corev1.PodTemplateSpec) bool {
		return versionOf(&t.Spec) == r.checker.rollout.stable && works(versionOf(&t.Spec))
	})
	switch {
	case works(versionOf(&templateOf(r.live()).Spec)):
	case stable >= 0 && r.oneIn(2):
		r.journal.note("user: goes back")
		r.setTemplate(r.templates[stable])
	default:
		r.rollOut(working)
	}
	switch o := r.live().(type) {
	case *v1alpha1.StatefulSet:
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling.Paused || rolling.Partition != nil {
			r.changeSet("lifts the pause and the partition", func(spec *v1alpha1.StatefulSetSpec) {
				spec.UpdateStrategy.RollingUpdate.Paused, spec.UpdateStrategy.RollingUpdate.Partition = false, nil
			})
		}
	case *v1alpha1.CloneSet:
		r.removeCloneBlockers(o)
	case *v1alpha1.UnitedDeployment:
		if o.Spec.UpdateStrategy.ManualUpdate != nil {
			r.changeUnited("lifts the partitions", func(spec *v1alpha1.UnitedDeploymentSpec) {
				spec.UpdateStrategy.ManualUpdate = nil
			})
		}
	case *v1alpha1.ExtendedDaemonSet:
		if slices.ContainsFunc(switches, func(key string) bool { return o.Annotations[key] == "true" }) {
			r.change("turns the switches off", func(o client.Object) {
				for _, key := range switches {
					annotate(o, key, "false")
				}
			})
		}
	}
}

// unblock takes the action that a rollout needs from an operator, and reports
// whether there was one. The settled argument says that the cluster has no work
// left.
func (r *run) unblock(settled bool) bool {
	rollout, canary := rolloutOf(r.live()), canaryIn(r.live())
	switch {
	case rollout.Phase == v1alpha1.RolloutPaused, rollout.Cause == v1alpha1.CauseNodesLost:
		r.request(v1alpha1.VerbResume)
	case rollout.Phase == v1alpha1.RolloutAborted:
		r.request(v1alpha1.VerbRetry)
	case rollout.Cause == v1alpha1.CauseNoReplicas && isGroup(r.workload):
		r.giveGroupReplicas()
	case rollout.Cause == v1alpha1.CauseNoReplicas && !isDaemon(r.workload):
		r.scale(1)
	case r.unblockBudget(rollout, settled):
	case rollout.Canary && canary != nil && canary.ValidationMode == v1alpha1.CanaryValidationManual:
		r.request(v1alpha1.VerbPromote)
	default:
		return r.upgradeEveryNode() || (settled && r.freeNodes())
	}
	return true
}

// freeNodes deletes the pods that keep nodes NotReady, and reports whether
// there were any.
func (r *run) freeNodes() (freed bool) {
	for _, pod := range ownPods(r.Store) {
		node := r.Store.Node(pod.Spec.NodeName)
		if node != nil && !isUp(node) && strings.Contains(pod.Spec.Containers[0].Image, breaking) {
			r.checker.stranded(r.live(), pod)
			r.journal.note("user: deletes %s to free its node", pod.Name)
			r.Store.Delete(simulation.User, pod)
			freed = true
		}
	}
	return freed
}
