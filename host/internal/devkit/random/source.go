package random

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
)

// source makes requests for one hook of one plugin. What the ABI leaves open,
// such as settings, labels, signals and actions, it takes from the plugin's own cases.
type source struct {
	hook     abi.Hook
	purposes []abi.PurposeInfo
	// examples has at least one request, though not always for the hook.
	examples []abi.Request
	// The values that each key may have.
	labels, annotations, nodeLabels, nodeAnnotations, conditions vocabulary
}

type vocabulary map[string][]string

func (v vocabulary) learn(entries map[string]string) {
	for key, value := range entries {
		if !slices.Contains(v[key], value) {
			v[key] = append(v[key], value)
		}
	}
}

// newVocabulary has three values for each key, beside those that it learns.
func newVocabulary(keys []string) vocabulary {
	v := vocabulary{}
	for _, key := range keys {
		v[key] = []string{"a", "b", ""}
	}
	return v
}

// draw returns some of the keys, each with a value. The simplest request has none.
func (v vocabulary) draw(d *chooser) map[string]string {
	var entries map[string]string
	combinations := 1
	for _, values := range v {
		combinations = min(combinations*(len(values)+1), maxNumber)
	}
	choices := d.upTo(combinations - 1)
	rest := choices
	for _, key := range slices.Sorted(maps.Keys(v)) {
		options := len(v[key]) + 1
		if choice := rest % options; choice > 0 {
			if entries == nil {
				entries = map[string]string{}
			}
			entries[key] = v[key][options-1-choice]
		}
		rest /= options
		if rest == 0 && combinations == maxNumber {
			rest = choices // there are more keys than one number can choose for
		}
	}
	return entries
}

func newSource(hook abi.Hook, description abi.Description, examples []abi.Request) *source {
	if description.NodeLabels == nil {
		description.NodeLabels = []string{"topology.kubernetes.io/zone"}
	}
	s := &source{
		hook: hook, examples: examples,
		labels: newVocabulary(description.Labels), annotations: newVocabulary(description.Annotations),
		nodeLabels: newVocabulary(description.NodeLabels), nodeAnnotations: newVocabulary(description.NodeAnnotations),
		conditions: vocabulary{},
	}
	for _, condition := range description.Conditions {
		s.conditions[condition] = []string{"Unknown", "False", "True"}
	}
	// Only select has other purposes. A judge is asked about the same workloads as an update.
	s.purposes = slices.DeleteFunc(abi.Purposes(), func(info abi.PurposeInfo) bool {
		if hook != abi.HookSelect {
			return info.Purpose != abi.PurposeUpdate
		}
		return !slices.Contains(description.Purposes, info.Purpose)
	})
	own := slices.DeleteFunc(slices.Clone(examples), func(req abi.Request) bool { return req.Hook() != hook })
	if len(own) > 0 {
		s.examples = own
	} else if len(examples) == 0 {
		s.examples = []abi.Request{hook.NewRequest()}
	}
	for _, example := range examples {
		for _, item := range guest.Items(example) {
			s.labels.learn(item.Labels)
			s.annotations.learn(item.Annotations)
			s.nodeLabels.learn(item.NodeLabels)
			s.nodeAnnotations.learn(item.NodeAnnotations)
		}
	}
	return s
}

// history is what a request inherits from the ones before it.
type history struct {
	// state is only ever what the plugin returned, as no other would be legal.
	state   json.RawMessage
	elapsed time.Duration
}

// The kinds of workload whose items need special care.
const (
	statefulSet      = "StatefulSet"
	cloneSet         = "CloneSet"
	rolloutGroup     = "RolloutGroup"
	unitedDeployment = "UnitedDeployment"
	recreateRequest  = "ContainerRecreateRequest"
)

// question is what the items of one request have in common.
type question struct {
	header  abi.Common
	purpose abi.Purpose
	example abi.Request
	// actions are those that the request offers.
	actions []string
}

// hasPods reports whether each item stands for one pod.
func (q question) hasPods() bool {
	return q.header.Workload.Kind != unitedDeployment && q.header.Workload.Kind != recreateRequest
}

// takesPods reports whether the selected pods are to go.
func (q question) takesPods() bool {
	return q.purpose == abi.PurposeUpdate || q.purpose == abi.PurposeEvict || q.purpose == abi.PurposeRemove
}

// identityLength is how many numbers in a genome's first row choose the workload and its settings.
// Those numbers stay the same throughout a history.
const identityLength = 7

var (
	epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	spans = []time.Duration{
		0, time.Second, 59 * time.Second, 5 * time.Minute, time.Hour, 9 * time.Hour, 100 * time.Hour,
	}
)

// request returns the request that a genome describes. It clears the numbers that played no part,
// so that no time is spent on shrinking them.
func (s *source) request(p genome, past history) abi.Request {
	rows := make([]*chooser, len(p))
	for i, row := range p {
		rows[i] = &chooser{row: row}
	}
	defer func() {
		for _, d := range rows {
			clear(d.row[d.next:])
		}
	}()
	d, members := rows[0], rows[1:]

	example := pick(d, s.examples...)
	asked := s.purposes[0]
	if s.hook == abi.HookSelect {
		asked = pick(d, s.purposes...)
	}
	purpose := asked.Purpose
	offset := time.Duration(d.upTo(365))*24*time.Hour + time.Duration(d.upTo(95))*15*time.Minute
	started := cmp.Or(example.Header().Now, epoch).UTC().Add(offset)
	header := abi.Common{
		ABI: abi.Version, Settings: example.Header().Settings, State: past.state,
		Now: started.Add(pick(d, spans...) + past.elapsed),
		Workload: abi.Workload{
			Kind: unitedDeployment, Namespace: "default", Name: "web", Revision: "web-2", RolloutStarted: started,
		},
	}
	if s.hook != abi.HookAllocate {
		header.Workload.Kind = pick(d, asked.Kinds...)
	}
	header.Workload.Rollback = d.oneIn(8) && s.hook != abi.HookJudge && question{purpose: purpose}.takesPods()
	d.next = identityLength
	if d.oneIn(8) && purpose != abi.PurposeRecreate {
		header.Workload.ResumedAt = new(started.Add(header.Now.Sub(started) / 2).Truncate(time.Second))
	}
	header.Signals = signals(d, example.Header().Signals)

	q := question{header: header, purpose: purpose, example: example}
	switch s.hook {
	case abi.HookAllocate:
		return allocateRequest(header, example, d, members)
	case abi.HookSelect:
		return s.selectRequest(q, d, members)
	default:
		items := s.items(q, members, false)
		req := &abi.JudgeRequest{Common: header, Total: len(items), Items: items}
		if header.Workload.Kind == rolloutGroup {
			req.Omitted = pick(d, 0, 0, 1, 3)
		}
		return req
	}
}

// signals returns the example's signals with other values. Only the first eight are varied.
func signals(d *chooser, example map[string]abi.Signal) map[string]abi.Signal {
	varied := maps.Clone(example)
	names := slices.Sorted(maps.Keys(example))
	for _, name := range names[:min(len(names), 8)] {
		value := 1.0
		if v := example[name].Value; v != nil {
			value = *v
		}
		varied[name] = pick(d,
			abi.Signal{Value: &value}, abi.Signal{Error: "the query returned no series"},
			abi.Signal{Value: new(0.0)}, abi.Signal{Value: new(value / 2)},
			abi.Signal{Value: new(-1.0)}, abi.Signal{Value: new(1e12)})
	}
	return varied
}
