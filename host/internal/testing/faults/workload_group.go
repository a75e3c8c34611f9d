package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// labelSet tells the pods of sibling sets apart.
const labelSet = "example.com/set"

var setNames = []string{name + "-a", name + "-b", name + "-c"}

func isGroup(workload client.Object) bool {
	_, is := workload.(*v1alpha1.RolloutGroup)
	return is
}

// isInGroup reports whether the group's selector matches a set that is not being deleted.
func isInGroup(set *appsv1.StatefulSet) bool {
	return set.Labels["app"] == name && set.DeletionTimestamp == nil
}

// nativeSets returns the sets that are or have been in the group.
func nativeSets(store *apiserver.Store) []*appsv1.StatefulSet {
	return slices.DeleteFunc(apiserver.List[*appsv1.StatefulSet](store), func(set *appsv1.StatefulSet) bool {
		return !slices.Contains(setNames, set.Name) || set.DeletionTimestamp != nil
	})
}

// podNamesOf returns the names of the pods that a native set should have.
func podNamesOf(set *appsv1.StatefulSet) (names []string) {
	for ordinal := range *set.Spec.Replicas {
		names = append(names, fmt.Sprint(set.Name, "-", ordinal))
	}
	return names
}

// drawGroup creates the sets, and returns their group.
func (r *run) drawGroup() client.Object {
	r.groupTemplate = r.drawTemplate()
	for _, set := range setNames[:r.between(1, len(setNames))] {
		must(r.Client.Create(background, r.drawNativeSet(set)))
	}
	if r.oneIn(6) {
		r.makeWay = func() {
			r.journal.note("user: changes the sets before they have a group")
			r.rollOutAny()
		}
	}
	return &v1alpha1.RolloutGroup{Spec: v1alpha1.RolloutGroupSpec{
		Selector: newSelector(), MaxUnavailable: r.drawBudget(),
		MaxUnavailableSets:   pick(r.rng, nil, nil, new(int32(2))),
		RevisionHistoryLimit: pick(r.rng, nil, new(int32(0))),
	}}
}

func (r *run) drawNativeSet(setName string) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: setName, Labels: newSelector().MatchLabels},
		Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(r.between(1, 3))), Selector: newSelector(),
			MinReadySeconds:     pick[int32](r.rng, 0, 0, 0, 3),
			PodManagementPolicy: pick(r.rng, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
			UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
		},
	}
	set.Spec.Selector.MatchLabels[labelSet] = setName
	giveTemplate(set, r.groupTemplate)
	return set
}

func giveTemplate(set *appsv1.StatefulSet, template corev1.PodTemplateSpec) {
	set.Spec.Template = *template.DeepCopy()
	set.Spec.Template.Labels = labels.Merge(template.Labels, set.Spec.Selector.MatchLabels)
}

// changeNativeSet edits a set as a user does, if the set exists.
func (r *run) changeNativeSet(setName, what string, edit func(*appsv1.StatefulSet)) {
	set := apiserver.Get[*appsv1.StatefulSet](r.Store, client.ObjectKey{Namespace: namespace, Name: setName})
	if set == nil || set.DeletionTimestamp != nil {
		return
	}
	r.journal.note("user: %s for %s", what, setName)
	set = set.DeepCopy()
	edit(set)
	must(r.Client.Update(background, set))
}

func (r *run) setTemplateOf(setName string, template corev1.PodTemplateSpec) {
	r.changeNativeSet(setName, "sets the template to "+versionOf(&template.Spec), func(set *appsv1.StatefulSet) {
		giveTemplate(set, template)
	})
}

// setGroupTemplate changes the sets one by one. While faults are injected it may be slow, or leave sets out.
func (r *run) setGroupTemplate(template corev1.PodTemplateSpec) {
	r.groupTemplate = template
	all := nativeSets(r.Store)
	r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for i, set := range all {
		switch {
		case i == 0 || !r.injecting || r.oneIn(2):
			r.setTemplateOf(set.Name, template)
		case r.oneIn(2):
			r.journal.note("user: leaves %s as it is", set.Name)
		default:
			r.whileInjecting(r.upTo(6*time.Second), func() { r.setTemplateOf(set.Name, template) })
		}
	}
}

// undo gives the sets the templates of the stable revision, as "tack rollout undo" does.
func (r *run) undo() {
	r.journal.note("user: runs undo")
	stable := versionsIn(r.checker.rollout.stable)
	for _, set := range nativeSets(r.Store) {
		isStable := func(t corev1.PodTemplateSpec) bool { return versionOf(&t.Spec) == stable[set.Name] }
		if i := slices.IndexFunc(r.templates, isStable); i >= 0 {
			r.setTemplateOf(set.Name, r.templates[i])
		}
	}
}

func (r *run) changeGroup(what string, edit func(*v1alpha1.RolloutGroupSpec)) {
	r.change(what, func(o client.Object) { edit(&o.(*v1alpha1.RolloutGroup).Spec) })
}

func (r *run) scaleNativeSet(setName string, replicas int32) {
	r.changeNativeSet(setName, fmt.Sprint("scales to ", replicas), func(set *appsv1.StatefulSet) {
		set.Spec.Replicas = &replicas
	})
}

func (r *run) flipMembership(set *appsv1.StatefulSet) {
	if isInGroup(set) {
		r.changeNativeSet(set.Name, "removes the group's label", func(set *appsv1.StatefulSet) { set.Labels = nil })
		return
	}
	r.changeNativeSet(set.Name, "restores the group's label", func(set *appsv1.StatefulSet) {
		set.Labels = newSelector().MatchLabels
	})
}

func (r *run) editGroup() {
	type spec = v1alpha1.RolloutGroupSpec
	setName := pick(r.rng, setNames...)
	set := apiserver.Get[*appsv1.StatefulSet](r.Store, client.ObjectKey{Namespace: namespace, Name: setName})
	switch choice := r.IntN(12); {
	case choice < 2:
		budget, sets := r.drawBudget(), int32(r.between(1, 2))
		r.changeGroup(fmt.Sprintf("sets maxUnavailable to %v in %d sets", budget, sets), func(s *spec) {
			s.MaxUnavailable, s.MaxUnavailableSets = budget, &sets
		})
	case choice < 3:
		r.changeGroup("flips paused", func(s *spec) { s.Paused = !s.Paused })
	case choice < 5:
		r.undo()
	case set == nil:
		r.journal.note("user: adds set %s", setName)
		must(r.Client.Create(background, r.drawNativeSet(setName)))
	case set.DeletionTimestamp != nil:
	case choice < 7:
		r.flipMembership(set)
		r.whileInjecting(r.upTo(20*time.Second), r.rejoinSets)
	case choice < 9:
		r.recreateSet(set)
	default:
		r.scaleNativeSet(setName, int32(r.IntN(4)))
	}
}

func (r *run) rejoinSets() {
	for _, set := range nativeSets(r.Store) {
		if !isInGroup(set) {
			r.flipMembership(set)
		}
	}
}

// recreateSet deletes a set without its pods and creates it again, as users do to change an immutable field.
func (r *run) recreateSet(set *appsv1.StatefulSet) {
	r.journal.note("user: deletes set %s, and orphans its pods", set.Name)
	must(r.Client.Delete(background, set, orphaning))
	next := r.drawNativeSet(set.Name)
	next.Spec.Replicas = set.Spec.Replicas
	r.absentSets = append(r.absentSets, next)
	r.After(r.upTo(10*time.Second), r.createAbsentSets)
}

func (r *run) createAbsentSets() {
	r.absentSets = slices.DeleteFunc(r.absentSets, func(set *appsv1.StatefulSet) bool {
		live := r.Store.Latest(set)
		if live == nil {
			r.journal.note("user: creates set %s again", set.Name)
			must(r.Client.Create(background, set))
		}
		return live == nil || live.GetDeletionTimestamp() == nil
	})
	if len(r.absentSets) > 0 {
		r.After(time.Second, r.createAbsentSets)
	}
}

// removeGroupBlockers is removeBlockers for a group. A set that has left it comes back, or is deleted.
func (r *run) removeGroupBlockers() {
	for len(r.absentSets) > 0 {
		r.RunUntil(r.Now().Add(time.Second))
	}
	for _, set := range nativeSets(r.Store) {
		if !isInGroup(set) && slices.ContainsFunc(nativeSets(r.Store), isInGroup) && r.oneIn(2) {
			r.journal.note("user: deletes set %s for good", set.Name)
			must(r.Client.Delete(background, set))
		}
	}
	r.rejoinSets()
	isBroken := func(set *appsv1.StatefulSet) bool { return !works(versionOf(&set.Spec.Template.Spec)) }
	if slices.ContainsFunc(nativeSets(r.Store), isBroken) && r.oneIn(2) {
		r.undo()
	}
	if slices.ContainsFunc(nativeSets(r.Store), isBroken) {
		r.rollOut(working)
	}
	if r.live().(*v1alpha1.RolloutGroup).Spec.Paused {
		r.changeGroup("lifts the pause", func(s *v1alpha1.RolloutGroupSpec) { s.Paused = false })
	}
}

// giveGroupReplicas helps a rollout whose changed sets have no pods. If those sets are gone, it promotes.
func (r *run) giveGroupReplicas() {
	all := nativeSets(r.Store)
	if i := slices.IndexFunc(all, func(set *appsv1.StatefulSet) bool { return *set.Spec.Replicas == 0 }); i >= 0 {
		r.scaleNativeSet(all[i].Name, 1)
	} else {
		r.request(v1alpha1.VerbPromote)
	}
}

// versionsIn returns each set's version in a group's revision. See checker.versionsOf.
func versionsIn(revision string) map[string]string {
	versions := map[string]string{}
	for entry := range strings.FieldsSeq(revision) {
		set, version, _ := strings.Cut(entry, "=")
		versions[set] = version
	}
	return versions
}
