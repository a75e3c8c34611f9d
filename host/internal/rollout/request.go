package rollout

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/text"
)

const (
	// MaxRequestBytes bounds the rollout-request annotation, as status quotes it.
	MaxRequestBytes = 512
	// maxErrorBytes leaves room for a plugin's reason and Tack's words around it.
	maxErrorBytes = 1536
)

// pending returns the request in an annotation, or nil if the rollout has already handled the
// request. Even a malformed request gets an id, so that its error is reported only once.
func pending(r *v1alpha1.Rollout, annotation string) (*v1alpha1.RolloutRequest, error) {
	if annotation == "" {
		return nil, nil
	}
	var err error
	request := &v1alpha1.RolloutRequest{}
	if len(annotation) <= MaxRequestBytes && json.Unmarshal([]byte(annotation), request) == nil && request.ID != "" {
		request.ID, request.By = text.Clean(request.ID, MaxRequestBytes), checkedName(annotation, request.By)
	} else {
		digest := sha256.Sum256([]byte(annotation))
		request = &v1alpha1.RolloutRequest{ID: fmt.Sprintf("unreadable-%x", digest[:6])}
		err = fmt.Errorf(`it must be JSON of at most %d bytes such as {"id":"1","verb":"pause"}, `+
			"with a new id each time", MaxRequestBytes)
	}
	if request.ID == r.LastRequest {
		return nil, nil
	}
	return request, err
}

// NamePattern finds the name in a request. The chart's admission policy has the same pattern, as CEL cannot
// parse JSON.
const NamePattern = `"by"\s*:\s*("(?:[^"\\]|\\.)+")`

var namePattern = regexp.MustCompile(NamePattern)

// checkedName returns the name that was decoded from a request if the admission policy has seen that name too,
// and otherwise "". JSON has other ways to spell a key, which the policy would overlook.
func checkedName(annotation, name string) string {
	var seen string
	match := namePattern.FindStringSubmatch(annotation)
	if match == nil || json.Unmarshal([]byte(match[1]), &seen) != nil || seen != name {
		return ""
	}
	return name
}

// acknowledge records that a request has been handled, and the reason if it was refused.
func acknowledge(r *v1alpha1.Rollout, request *v1alpha1.RolloutRequest, refusal error) {
	r.LastRequest, r.LastRequestError = request.ID, ""
	if refusal != nil {
		r.LastRequestError = text.Clean(refusal.Error(), maxErrorBytes)
	}
}

func stops(verb v1alpha1.RolloutVerb) bool {
	return verb == v1alpha1.VerbPause || verb == v1alpha1.VerbAbort
}

// KeepsLastRollout reports whether a workload continues its last rollout, because the API server
// rejects the template in its spec. Match names the existing revision of that template, or is
// empty.
//
// A request to pause or abort ends the last rollout. The request must be recorded for the rejected
// template, which would otherwise roll out as soon as the API server accepts it.
func (s Stored) KeepsLastRollout(workload metav1.Object, dryRun DryRunResult, match string) bool {
	if dryRun.Invalid() == "" {
		return false
	}
	if s.Last == nil {
		return true
	}
	request, _ := pending(s.Last, workload.GetAnnotations()[v1alpha1.AnnotationRolloutRequest])
	if request == nil || !stops(request.Verb) {
		return match != s.Last.Revision
	}
	// "tack rollout" puts the revision from status in its request. If status is up to date with the
	// spec, the user meant the rejected template, although the request names the last revision.
	statusIsCurrent := s.observed == workload.GetGeneration()
	meant := request.Revision == "" || (request.Revision == s.Last.Revision && statusIsCurrent)
	return match != s.Last.Revision && !meant
}

// obeyRequest handles the rollout-request annotation, once for each id.
func (m *Machine) obeyRequest() {
	request, err := pending(&m.state, m.spec.Request)
	if request == nil {
		return
	}
	if request.Verb == v1alpha1.VerbUndo && request.Revision != "" {
		// If the template has changed again since the undo, there is no rollout to note it in.
		if request.Revision == m.state.Revision {
			m.obey(request)
		}
		acknowledge(&m.state, request, nil)
		return
	}
	if err == nil {
		err = m.check(request)
	}
	if err == nil && request.Verb == v1alpha1.VerbPromote && !request.Force {
		m.promotion = request
		return
	}
	if err == nil {
		m.obey(request)
	}
	acknowledge(&m.state, request, err)
}

// check returns why a request cannot be carried out for the template in the spec, or nil.
func (m *Machine) check(request *v1alpha1.RolloutRequest) error {
	last, refused := m.stored.Last, m.dryRunHold.Cause == v1alpha1.CauseDryRunRefused
	// A request to stop may name the last revision and mean the rejected template. See
	// KeepsLastRollout.
	meansRejected := refused && stops(request.Verb) && last != nil && request.Revision == last.Revision
	switch {
	case m.spec.Superseded:
		return fmt.Errorf("cannot %s, as the API server refuses the template in the spec; correct it and ask again",
			request.Verb)
	case request.Revision != "" && request.Revision != m.state.Revision && !meansRejected:
		return fmt.Errorf("it is for revision %q, but the template is now revision %q",
			request.Revision, m.state.Revision)
	case last == nil && request.Revision == "" && request.Verb == v1alpha1.VerbPromote:
		return errors.New("it names no revision and is older than this rollout, so it may be meant for another")
	}
	return Check(&m.state, request.Verb)
}

// inherited reports whether the request may have been on the workload since its creation. The admission policy
// lets any name pass at that point, or nobody could restore a backup.
func (m *Machine) inherited() bool { return m.stored.status == nil }

// refuseInheritedPromotion keeps an inherited name from waiting until a later reconcile, which would trust it.
func (m *Machine) refuseInheritedPromotion() {
	if m.promotion != nil && m.promotion.By != "" && m.inherited() {
		acknowledge(&m.state, m.promotion, errors.New("it was made before the workload was restored; ask again"))
		m.promotion = nil
	}
}

func (m *Machine) obey(request *v1alpha1.RolloutRequest) {
	m.obeyed = request
	if m.inherited() {
		request.By = ""
	}
	switch request.Verb {
	case v1alpha1.VerbUndo:
	case v1alpha1.VerbRetry:
		m.restart()
	case v1alpha1.VerbPause:
		m.set(v1alpha1.RolloutPaused, Wait{v1alpha1.CauseRequested, "paused on request"})
	case v1alpha1.VerbResume:
		m.Resume()
	case v1alpha1.VerbPromote:
		m.state.Promoted = true
		m.proceed()
	case v1alpha1.VerbAbort:
		m.abort(Wait{v1alpha1.CauseRequested, "aborted on request"})
	}
}

// PromotionAsked reports whether a request waits for DecidePromotion.
func (m *Machine) PromotionAsked() bool { return m.promotion != nil }

// DecidePromotion promotes the rollout, unless members are left to update and none of them could
// start now. Promoting would then achieve nothing except that the judges could not abort later,
// when nobody is watching. Obstacle is the plugins' reason for not starting a member, if any.
func (m *Machine) DecidePromotion(f Facts, left bool, obstacle string) {
	atPartition := f.Partition > 0 && f.Begun >= f.Total-f.Partition && f.Begun < f.Total
	partitioned := atPartition || (f.Partial && !left)
	switch {
	case partitioned && !m.spec.Control.manual():
		obstacle = "the partition is reached"
	case !left:
		obstacle = ""
	case m.spec.Control.pauses():
		obstacle = m.spec.Control.wait().Reason
	case m.dryRunHold.Cause != "":
		obstacle = m.dryRunHold.Reason
	case m.lossesUseUpBudget(f):
		obstacle = "lost nodes use up the budget"
	}
	var refusal error
	if obstacle == "" {
		m.obey(m.promotion)
	} else {
		refusal = fmt.Errorf("nothing would start now (%s), and the judges could no longer abort the rollout; "+
			`to promote it even so, use --force, or "force": true in the request`, obstacle)
	}
	acknowledge(&m.state, m.promotion, refusal)
	m.promotion = nil
}

// Check returns why a verb does not apply to a rollout in its present state, or nil.
func Check(r *v1alpha1.Rollout, verb v1alpha1.RolloutVerb) error {
	unfit := func(why string) error { return fmt.Errorf("cannot %s, as %s", verb, why) }
	switch verb {
	case v1alpha1.VerbRetry:
		if r.Phase != v1alpha1.RolloutAborted {
			return unfit("the rollout is not aborted")
		}
		return nil
	case v1alpha1.VerbPause, v1alpha1.VerbResume, v1alpha1.VerbPromote, v1alpha1.VerbAbort:
	default:
		return errors.New("the verb must be pause, resume, promote, abort or retry")
	}
	switch {
	case r.Phase == v1alpha1.RolloutAborted:
		return unfit("the rollout is aborted; retry it or change the template")
	case r.Phase == v1alpha1.RolloutComplete:
		return unfit("no rollout is running")
	case verb == v1alpha1.VerbResume && r.Phase != v1alpha1.RolloutPaused && len(Counted(r)) == 0:
		return unfit("the rollout is not paused")
	case verb == v1alpha1.VerbAbort && r.Revision == r.StableRevision:
		return unfit("the template is the stable revision, so there is nothing to go back to")
	}
	return nil
}

// CheckEffect returns an error if a verb that passes Check would make no difference to any pod.
func CheckEffect(r *v1alpha1.Rollout, verb v1alpha1.RolloutVerb) error {
	control, paused := Control(r.Cause), r.Phase == v1alpha1.RolloutPaused
	switch {
	case control.pauses() && verb == v1alpha1.VerbResume && len(Counted(r)) == 0,
		control.manual() && (verb == v1alpha1.VerbPause || verb == v1alpha1.VerbPromote),
		control == OTA && verb == v1alpha1.VerbAbort:
		return fmt.Errorf("to %s would change nothing, as %s; %s",
			verb, controls[control].reason, controls[control].remedy)
	case verb == v1alpha1.VerbPause && paused:
		return fmt.Errorf("it is paused already: %s", r.Reason)
	case verb == v1alpha1.VerbPromote && r.Promoted && !paused:
		return errors.New("it is promoted already")
	}
	return nil
}

// Decline refuses a request while the spec is invalid and no Machine can be opened. If the request
// stayed pending, an abort would hit the corrected template instead.
func Decline(r *v1alpha1.Rollout, annotation string, invalid error) {
	if r == nil {
		return
	}
	if request, _ := pending(r, annotation); request != nil {
		acknowledge(r, request, fmt.Errorf("the spec is invalid, so correct it and ask again: %w", invalid))
	}
}
