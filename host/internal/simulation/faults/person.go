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
)

// steer does something that a person can do to a workload of any kind.
func (r *run) steer() {
	switch choice := r.IntN(11); {
	case choice < 3:
		r.release(pick(r.dice, working, working, working, crashing, unready))
	case choice < 6:
		r.setTemplate(pick(r.dice, r.templates...))
	case choice < 9:
		r.request(pick(r.dice, v1alpha1.VerbPause, v1alpha1.VerbResume, v1alpha1.VerbPromote, v1alpha1.VerbAbort, v1alpha1.VerbAbort, v1alpha1.VerbRetry))
	case choice < 10:
		r.resize()
	case r.oneIn(2):
		r.change("lists no plugins", func(o client.Object) { setPlugins(o, nil) })
	default:
		r.installPlugins()
		r.change("lists other plugins", func(o client.Object) { setPlugins(o, r.drawPlugins()) })
	}
}

func (r *run) releaseAny() {
	if r.oneIn(6) {
		r.resize()
	} else {
		r.release(pick(r.dice, working, working, working, working, crashing, unready))
	}
}

// release rolls a new image out, at times with another size, or with a change that
// no pod can have in place.
func (r *run) release(sort string) {
	template := templateOf(r.live()).DeepCopy()
	c := &template.Spec.Containers[0]
	if c.Image = fmt.Sprint("app:", sort, r.next()); r.oneIn(4) {
		c.WorkingDir = fmt.Sprint("/", r.serial)
	}
	if r.oneIn(8) {
		c.Resources = r.drawResources()
	}
	r.templates = append(r.templates, *template)
	r.setTemplate(*template)
}

// resize rolls out another size alone.
func (r *run) resize() {
	template := templateOf(r.live()).DeepCopy()
	template.Spec.Containers[0].Resources = r.drawResources()
	r.templates = append(r.templates, *template)
	r.setTemplate(*template)
}

func (r *run) setTemplate(template corev1.PodTemplateSpec) {
	r.change("sets the template to "+versionOf(&template.Spec), func(o client.Object) { *templateOf(o) = template })
}

func (r *run) request(verb v1alpha1.RolloutVerb) {
	data, err := json.Marshal(v1alpha1.RolloutRequest{ID: strconv.Itoa(r.next()), Verb: verb})
	must(err)
	r.change("asks to "+string(verb), func(o client.Object) { annotate(o, v1alpha1.AnnotationRolloutRequest, string(data)) })
}

func annotate(object client.Object, key, value string) {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{key: value}))
}

// relent takes back what would rightly keep the rollout from ending. It makes no
// edit unless it must, as one would hide a lost wake-up.
func (r *run) relent() {
	if !strings.Contains(versionOf(&templateOf(r.live()).Spec), ":"+working) {
		r.release(working)
	}
	switch o := r.live().(type) {
	case *v1alpha1.StatefulSet:
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling.Paused || rolling.Partition != nil {
			r.changeSet("lifts the pause and the partition", func(spec *v1alpha1.StatefulSetSpec) {
				spec.UpdateStrategy.RollingUpdate.Paused, spec.UpdateStrategy.RollingUpdate.Partition = false, nil
			})
		}
	case *v1alpha1.UnitedDeployment:
		if o.Spec.UpdateStrategy.ManualUpdate != nil {
			r.changeUnited("lifts the partitions", func(spec *v1alpha1.UnitedDeploymentSpec) { spec.UpdateStrategy.ManualUpdate = nil })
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

// unblock does what a rollout waits for people to do, and reports whether there
// was anything.
func (r *run) unblock() bool {
	switch rolloutOf(r.live()).Phase {
	case v1alpha1.RolloutPaused:
		r.request(v1alpha1.VerbResume)
	case v1alpha1.RolloutAborted:
		r.request(v1alpha1.VerbRetry)
	default:
		return r.upgradeEveryNode()
	}
	return true
}
