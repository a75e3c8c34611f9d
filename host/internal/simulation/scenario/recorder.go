package scenario

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// recorder counts the pods as they change, and writes the timeline.
type recorder struct {
	cluster *simulation.Cluster
	report  Report
	// old holds the revisions from before the change. It is nil until the
	// change is made.
	old                   map[string]bool
	total, ready, updated int
	// last is the step of the previous instant, and next collects what happens
	// in the current instant.
	last, next Step
	// moved is when a pod was last created, was deleted or changed its
	// readiness.
	moved time.Time
	// scripted holds the times of the scenario's remaining events, in order.
	scripted []time.Time
	// scriptRan says that one of them has happened in the current instant.
	scriptRan bool
	// noted and shown hold the notes and the states that the timeline has had
	// since moved. An action or an eviction may be retried for days.
	noted, shown sets.Set[string]
	// state is the one that was shown last.
	state string
}

func newRecorder(cluster *simulation.Cluster) *recorder {
	r := &recorder{cluster: cluster, moved: cluster.Now(), noted: sets.New[string](), shown: sets.New[string]()}
	cluster.Store.Subscribe(r.changed)
	return r
}

func (r *recorder) begun() bool { return r.old != nil }

func (r *recorder) isUpdated(pod *corev1.Pod) bool { return r.begun() && !r.old[revisionOf(pod)] }

// begin starts the timeline. The pods that exist now count as old.
func (r *recorder) begin() {
	r.old, r.moved = map[string]bool{}, r.cluster.Now()
	r.report, r.last, r.next = Report{Start: r.cluster.Now()}, Step{}, Step{}
	clear(r.noted)
	clear(r.shown)
	for _, pod := range apiserver.List[*corev1.Pod](r.cluster.Store) {
		r.old[revisionOf(pod)] = true
	}
}

// script schedules an event, which also appears in the timeline.
func (r *recorder) script(after time.Duration, event string, do func()) {
	r.schedule(after, func() {
		r.next.Events = append(r.next.Events, event)
		do()
	})
}

// schedule is like script, but adds nothing to the timeline.
func (r *recorder) schedule(after time.Duration, do func()) {
	r.scripted = append(r.scripted, r.cluster.Now().Add(after))
	slices.SortFunc(r.scripted, time.Time.Compare)
	r.cluster.After(after, func() {
		r.scripted, r.scriptRan = r.scripted[1:], true
		do()
	})
}

// note adds a remark to the timeline, unless that has been made since a pod last changed.
func (r *recorder) note(text string) {
	if key := jobSuffix.ReplaceAllString(text, ""); !r.noted.Has(key) {
		r.noted.Insert(key)
		r.next.Notes = append(r.next.Notes, text)
	}
}

// event notes the controllers' events about actions, undos and budgets. The others repeat the phase.
func (r *recorder) event(_ runtime.Object, _, reason, message string) {
	if strings.HasPrefix(reason, "Action") || strings.HasPrefix(reason, "Undo") || reason == "BudgetPassedOver" {
		r.note(message)
	}
}

func (r *recorder) changed(change apiserver.Change) {
	was, is := r.count(change.Old, -1), r.count(change.New, 1)
	if was == nil || (is != nil && revisionOf(is) == revisionOf(was)) {
		return
	}
	pod := Pod{
		Name: was.Name, Node: was.Spec.NodeName, Subset: was.Labels[v1alpha1.LabelSubsetName], InPlace: is != nil,
		Drained: change.Actor == kube.Drainer,
	}
	if node := r.cluster.Store.Node(pod.Node); node != nil {
		pod.Zone = node.Labels[corev1.LabelTopologyZone]
	}
	r.next.Replaced = append(r.next.Replaced, pod)
}

// count adds sign to the counts that a pod belongs in, and returns the pod. It
// returns nil for a terminating pod or any other object.
func (r *recorder) count(object client.Object, sign int) *corev1.Pod {
	pod, ok := object.(*corev1.Pod)
	if !ok || pod.DeletionTimestamp != nil {
		return nil
	}
	if pods.IsReady(pod) {
		r.ready += sign
	}
	if r.isUpdated(pod) {
		r.updated += sign
	}
	return pod
}

// record ends an instant, and reports whether any pod or event changed
// something in it.
func (r *recorder) record(status *v1alpha1.WorkloadStatus) (moved bool) {
	step, last, report := r.next, r.last, &r.report
	step.Seconds = r.cluster.Now().Sub(report.Start).Seconds()
	step.Updated, step.Unavailable = r.updated, max(r.total-r.ready, 0)
	step.Phase, step.Reason = phaseOf(status)
	r.last, r.next = step, Step{}

	acted := len(step.Events)+len(step.Replaced) > 0
	moved = acted || r.scriptRan || step.Updated != last.Updated || step.Unavailable != last.Unavailable
	r.scriptRan = false
	state := step.Phase + gist(step.Reason)
	if moved {
		r.moved = r.cluster.Now()
		clear(r.noted)
		clear(r.shown)
		for _, note := range step.Notes {
			r.noted.Insert(jobSuffix.ReplaceAllString(note, ""))
		}
	}
	retrying := len(r.noted) > 0 && r.shown.Has(state)
	r.shown.Insert(state)
	if !retrying || state == r.state {
		r.state, report.Reason = state, step.Reason
	}
	if moved || (step.Phase != last.Phase && !retrying) {
		report.DurationSeconds = step.Seconds
	}
	if step.Unavailable > report.WorstUnavailable {
		report.WorstUnavailable, report.WorstAtSeconds = step.Unavailable, step.Seconds
	}
	// A reason in which only the numbers have changed does not get its own line.
	newState := state != last.Phase+gist(last.Reason) && !retrying
	isNews := acted || newState || step.Unavailable > last.Unavailable
	if step.OnlyNotes = !isNews; isNews || len(step.Notes) > 0 {
		report.Timeline = append(report.Timeline, step)
	}
	return moved
}

var (
	// jobSuffix matches what makes the name of an action's Job unique.
	jobSuffix  = regexp.MustCompile(`-[0-9a-f]{16}\b`)
	incidental = regexp.MustCompile(jobSuffix.String() + `|[0-9]+`)
)

// gist returns a message without the parts that change each time that it is repeated.
func gist(message string) string { return incidental.ReplaceAllString(message, "") }

func (r *recorder) finish(outcome Outcome, status *v1alpha1.WorkloadStatus) *Report {
	r.report.Outcome, r.report.Pods, r.report.Plugins = outcome, r.total, status.Plugins
	if outcome != Stuck {
		r.report.Reason = r.last.Reason
	}
	if status.Rollout != nil {
		for _, p := range status.Rollout.Preparations {
			if p.OwesUndo {
				r.report.UndosOwed = append(r.report.UndosOwed, "action "+p.Action+" for "+p.Item)
			}
		}
	}
	return &r.report
}

// phaseOf returns the phase and the reason that a workload's status reports.
func phaseOf(status *v1alpha1.WorkloadStatus) (phase, reason string) {
	if ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady); ready != nil {
		phase, reason = ready.Reason, ready.Message
	}
	if phase == v1alpha1.ReasonAvailable {
		phase = string(Complete)
	}
	// A plugin that fails under UseBuiltin shows nowhere else.
	c := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStrategyReady)
	if c != nil && c.Status == metav1.ConditionFalse && phase != string(v1alpha1.RolloutHolding) {
		reason += " (" + c.Reason + ")"
	}
	return phase, reason
}
