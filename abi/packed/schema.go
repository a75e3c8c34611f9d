package packed

import (
	"encoding/json"

	"tack.dev/tack/abi"
)

// This file gives every field of the ABI its tag, once for both directions. To
// add a field, add a line with a tag that its table has never used. A table
// starts with a column of text or numbers; see leastRowSize.

func item(c codec, i *abi.Item) {
	wants := c.description()
	c.texts(1, &i.Name)
	c.texts(2, &i.Node)
	c.ints(3, &i.Ordinal)
	c.times(4, &i.Created)
	c.bools(5, &i.Candidate)
	c.bools(6, &i.Updated)
	c.bools(7, &i.Ready)
	c.bools(8, &i.Available)
	c.times(9, &i.AvailableSince)
	c.bools(10, &i.Terminating)
	c.ints(11, &i.Restarts)
	c.ints(12, &i.RequestedRestarts)
	c.texts(13, &i.WaitingReason)
	c.bools(14, &i.Cordoned)
	c.labels(15, &i.Labels, keys{all: wants.Labels == nil, only: wants.Labels})
	c.labels(16, &i.Annotations, keys{only: wants.Annotations})
	c.labels(17, &i.NodeLabels, keys{all: wants.NodeLabels == nil, only: wants.NodeLabels})
	c.labels(18, &i.NodeAnnotations, keys{only: wants.NodeAnnotations})
	c.ints(19, &i.Replicas)
	c.ints(20, &i.ReadyReplicas)
	c.ints(21, &i.UpdatedReplicas)
	c.bools(22, &i.NodeNotReady)
	c.texts(23, &i.TerminationReason)
	c.times(24, &i.Started)
	c.bools(25, &i.Canary)
	c.bools(26, &i.NodeLost)
	c.texts(27, &i.Group)
	c.bools(28, &i.Draining)
	c.labels(29, &i.Conditions, keys{only: wants.Conditions})
	dictionaries(c, 30, &i.Signals, signal)
	dictionaries(c, 31, &i.Actions, actionState)
}

func signal(c codec, s *abi.Signal) {
	optional(c, 2, &s.Value, codec.floats)
	c.texts(3, &s.Error)
	c.times(4, &s.SampledAt)
}

func actionState(c codec, s *abi.ActionState) {
	c.texts(2, (*string)(&s.Phase))
	c.times(3, &s.Since)
	c.texts(4, &s.Message)
}

func action(c codec, a *abi.Action) {
	c.texts(1, &a.Name)
	c.texts(2, &a.Item)
	c.texts(3, &a.Peer)
}

func name(c codec, s *string) { c.texts(1, s) }

func subset(c codec, s *abi.Subset) {
	c.texts(1, &s.Name)
	optional(c, 2, &s.Exact, codec.ints)
	c.ints(3, &s.Min)
	optional(c, 4, &s.Max, codec.ints)
	c.ints(5, &s.Size)
	c.ints(6, &s.Ready)
	c.ints(7, &s.Reserved)
	c.bools(8, &s.Blocked)
	c.ints(9, &s.Default)
}

// request leaves the tags below 64 to the fields that every hook gets.
func request(c codec, req abi.Request) {
	h := req.Header()
	c.ints(1, &h.ABI)
	c.times(2, &h.Now)
	c.texts(3, &h.Workload.Kind)
	c.texts(4, &h.Workload.Namespace)
	c.texts(5, &h.Workload.Name)
	c.texts(6, &h.Workload.Revision)
	c.times(7, &h.Workload.RolloutStarted)
	c.bools(8, &h.Workload.Rollback)
	optional(c, 9, &h.Workload.ResumedAt, codec.times)
	c.raw(10, &h.Settings)
	c.raw(11, &h.State)
	dictionary(c, 12, &h.Signals, signal)

	switch r := req.(type) {
	case *abi.AllocateRequest:
		c.ints(64, &r.Replicas)
		c.texts(65, (*string)(&r.Mode))
		list(c, 66, &r.Subsets, subset)
	case *abi.SelectRequest:
		c.texts(64, (*string)(&r.Purpose))
		c.ints(65, &r.Budget)
		list(c, 66, &r.Items, item)
		listOrNil(c, 67, &r.Actions, name)
	case *abi.JudgeRequest:
		c.ints(64, &r.Total)
		list(c, 65, &r.Items, item)
		c.ints(66, &r.Omitted)
	}
}

// response leaves the tags below 64 to the remarks.
func response(c codec, resp abi.Response) {
	remarks := func(reason *string, state *json.RawMessage, requeue *int) {
		c.texts(1, reason)
		c.raw(2, state)
		c.ints(3, requeue)
	}
	switch r := resp.(type) {
	case *abi.AllocateResponse:
		remarks(&r.Reason, &r.State, &r.RequeueAfterSeconds)
		dictionary(c, 64, &r.Sizes, func(c codec, size *int) { c.ints(2, size) })
	case *abi.SelectResponse:
		remarks(&r.Reason, &r.State, &r.RequeueAfterSeconds)
		list(c, 64, &r.Names, name)
		listOrNil(c, 65, &r.Actions, action)
	case *abi.JudgeResponse:
		remarks(&r.Reason, &r.State, &r.RequeueAfterSeconds)
		c.texts(64, (*string)(&r.Verdict))
		optional(c, 65, &r.Target, codec.ints)
	}
}
