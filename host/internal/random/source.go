package random

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/guest"
)

// source makes requests for one hook of one plugin. What the ABI leaves open,
// such as settings, labels and signals, it takes from the plugin's own cases.
type source struct {
	hook     abi.Hook
	purposes []abi.Purpose
	// examples has at least one request, though not always for the hook.
	examples []abi.Request
	// The values that each key may have.
	labels, annotations, nodeLabels, nodeAnnotations vocabulary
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

// draw returns some of the keys, or in a plain request none.
func (v vocabulary) draw(d *dice) map[string]string {
	var entries map[string]string
	combinations := 1
	for _, values := range v {
		combinations = min(combinations*(len(values)+1), sides)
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
		if rest /= options; rest == 0 && combinations == sides {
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
	}
	for _, purpose := range []abi.Purpose{abi.PurposeUpdate, abi.PurposeRecreate, abi.PurposeCanary, abi.PurposeCreate} {
		if slices.Contains(description.Purposes, purpose) {
			s.purposes = append(s.purposes, purpose)
		}
	}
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

// The kinds of workload.
const (
	statefulSet       = "StatefulSet"
	unitedDeployment  = "UnitedDeployment"
	extendedDaemonSet = "ExtendedDaemonSet"
	daemonSet         = "DaemonSet"
	recreateRequest   = "ContainerRecreateRequest"
)

// identityLength is how much of a plan's first row says which workload asks,
// with which settings. It stays the same along a history.
const identityLength = 7

var (
	epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	spans = []time.Duration{0, time.Second, 59 * time.Second, 5 * time.Minute, time.Hour, 9 * time.Hour, 100 * time.Hour}
)

// request returns what a plan stands for. It clears the numbers that played no
// part, so that no time goes on shrinking them.
func (s *source) request(p plan, past history) abi.Request {
	rows := make([]*dice, len(p))
	for i, row := range p {
		rows[i] = &dice{row: row}
	}
	defer func() {
		for _, d := range rows {
			clear(d.row[d.next:])
		}
	}()
	d, members := rows[0], rows[1:]

	example := pick(d, s.examples...)
	purpose := abi.PurposeUpdate
	if s.hook == abi.HookSelect {
		purpose = pick(d, s.purposes...)
	}
	started := cmp.Or(example.Header().Now, epoch).UTC().Add(time.Duration(d.upTo(365))*24*time.Hour + time.Duration(d.upTo(95))*15*time.Minute)
	header := abi.Common{
		ABI: abi.Version, Settings: example.Header().Settings, State: past.state,
		Now:      started.Add(pick(d, spans...) + past.elapsed),
		Workload: abi.Workload{Kind: s.kind(d, purpose), Namespace: "default", Name: "web", Revision: "web-2", RolloutStarted: started},
	}
	header.Workload.Rollback = d.oneIn(8) && s.hook != abi.HookJudge && purpose == abi.PurposeUpdate
	d.next = identityLength
	if d.oneIn(8) && purpose != abi.PurposeRecreate {
		header.Workload.ResumedAt = new(started.Add(header.Now.Sub(started) / 2).Truncate(time.Second))
	}
	header.Signals = signals(d, example.Header().Signals)

	switch s.hook {
	case abi.HookAllocate:
		return allocateRequest(header, example, d, members)
	case abi.HookSelect:
		return s.selectRequest(header, purpose, d, members)
	default:
		items := s.items(header, purpose, members, false)
		return &abi.JudgeRequest{Common: header, Total: len(items), Items: items}
	}
}

func (s *source) kind(d *dice, purpose abi.Purpose) string {
	switch {
	case s.hook == abi.HookAllocate:
		return unitedDeployment
	case purpose == abi.PurposeRecreate:
		return recreateRequest
	case purpose != abi.PurposeUpdate:
		return extendedDaemonSet
	}
	return pick(d, statefulSet, unitedDeployment, extendedDaemonSet, daemonSet)
}

// signals varies an example's. Past the first few, they stay as they are.
func signals(d *dice, example map[string]abi.Signal) map[string]abi.Signal {
	varied := maps.Clone(example)
	names := slices.Sorted(maps.Keys(example))
	for _, name := range names[:min(len(names), 8)] {
		value := 1.0
		if v := example[name].Value; v != nil {
			value = *v
		}
		varied[name] = pick(d,
			abi.Signal{Value: &value}, abi.Signal{Error: "the query returned no series"},
			abi.Signal{Value: new(0.0)}, abi.Signal{Value: new(value / 2)}, abi.Signal{Value: new(-1.0)}, abi.Signal{Value: new(1e12)})
	}
	return varied
}
