package zones

import (
	"time"

	"tack.dev/tack/abi"
)

// soak holds the next zone back until every updated member has been available for the given time. A
// pod that fails meanwhile restarts the time. A pod that is created meanwhile does not, or a
// growing fleet would never move on.
func (d *decision) soak(next *zone, length time.Duration) (resp abi.SelectResponse, soaking bool) {
	record := progress{}
	if d.progress != nil {
		record = *d.progress
	}

	var since time.Time
	updated, unknown := false, false
	for i := range d.req.Items {
		item := &d.req.Items[i]
		newcomer := !record.Finished.IsZero() && item.Created.After(record.Finished)
		if !item.Updated || !item.Available || d.empty(item) || newcomer {
			continue
		}
		updated, unknown = true, unknown || item.AvailableSince.IsZero()
		if item.AvailableSince.After(since) {
			since = item.AvailableSince
		}
	}
	if !updated && record.Finished.IsZero() {
		return resp, false // nothing has been updated yet
	}

	if record.Finished.IsZero() {
		// An update in place may leave a pod available throughout.
		if unknown || d.progress != nil && since.Before(d.req.Workload.RolloutStarted) {
			since = d.req.Now
		}
		record.Finished = since
		resp.State = d.remember(record)
	} else if since.Before(record.Finished) {
		since = record.Finished
	}

	end := since.Add(length)
	if !d.req.Now.Before(end) {
		return abi.SelectResponse{}, false
	}
	resp.Reason = "soaking until " + end.UTC().Format(time.RFC3339) + "; next is " + next.String()
	resp.RequeueAfterSeconds = int((end.Sub(d.req.Now)-1)/time.Second) + 1
	return resp, true
}
