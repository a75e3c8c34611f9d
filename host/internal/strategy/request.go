package strategy

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/text"
)

// maxRequestBytes bounds the rollout-request annotation, as status quotes it.
const maxRequestBytes = 512

// obeyRequest deals with the rollout-request annotation, once for each id.
func (p *Pass) obeyRequest() {
	if p.workload.Request == "" {
		return
	}
	request, err := parseRequest(p.workload.Request)
	if request.ID == p.rollout.LastRequest {
		return
	}
	p.rollout.LastRequest = request.ID
	if err == nil {
		err = p.obey(request)
	}
	if err != nil {
		p.refused = text.Clean(fmt.Sprintf("Ignored annotation %s: %v.", v1alpha1.AnnotationRolloutRequest, err), maxCauseBytes)
	}
}

// parseRequest gives even a broken request an id, so that it is reported once.
func parseRequest(annotation string) (v1alpha1.RolloutRequest, error) {
	var request v1alpha1.RolloutRequest
	if len(annotation) <= maxRequestBytes && json.Unmarshal([]byte(annotation), &request) == nil && request.ID != "" {
		request.ID = text.Clean(request.ID, maxRequestBytes)
		return request, nil
	}
	digest := sha256.Sum256([]byte(annotation))
	return v1alpha1.RolloutRequest{ID: fmt.Sprintf("unreadable-%x", digest[:6])},
		fmt.Errorf(`it must be JSON of at most %d bytes such as {"id":"1","verb":"pause"}, with a new id each time`, maxRequestBytes)
}

func (p *Pass) obey(request v1alpha1.RolloutRequest) error {
	r := &p.rollout
	if request.Revision != "" && request.Revision != r.Revision {
		return fmt.Errorf("it is for revision %q, but the template is now revision %q", request.Revision, r.Revision)
	}
	if err := CheckVerb(r, request.Verb); err != nil {
		return err
	}
	switch request.Verb {
	case v1alpha1.VerbRetry:
		p.restart()
	case v1alpha1.VerbPause:
		p.setPhase(v1alpha1.RolloutPaused, "paused on request")
	case v1alpha1.VerbResume:
		r.ResumedAt = p.timestamp()
		p.setPhase(v1alpha1.RolloutProgressing, "")
	case v1alpha1.VerbPromote:
		r.Promoted = true
		p.setPhase(v1alpha1.RolloutProgressing, "")
	case v1alpha1.VerbAbort:
		p.abort("aborted on request")
	}
	return nil
}

// CheckVerb says why a verb does not fit a rollout as it stands, if it does not.
func CheckVerb(r *v1alpha1.Rollout, verb v1alpha1.RolloutVerb) error {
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
	case verb == v1alpha1.VerbResume && r.Phase != v1alpha1.RolloutPaused:
		return unfit("the rollout is not paused")
	case verb == v1alpha1.VerbAbort && r.Revision == r.StableRevision:
		return unfit("the template is the stable revision, so there is nothing to go back to")
	}
	return nil
}

// Decline deals with a rollout request while the spec is invalid and no pass can
// run. Left waiting, an abort would strike the corrected template instead. It
// marks the request in the rollout, and returns what Outcome.Refused would hold.
func Decline(rollout *v1alpha1.Rollout, annotation string) string {
	request, _ := parseRequest(annotation)
	if rollout == nil || annotation == "" || request.ID == rollout.LastRequest {
		return ""
	}
	rollout.LastRequest = request.ID
	return fmt.Sprintf("Ignored annotation %s: the spec is invalid; correct it and ask again.", v1alpha1.AnnotationRolloutRequest)
}
