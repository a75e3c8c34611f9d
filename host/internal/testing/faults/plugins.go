package faults

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"strconv"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
)

// Only the first plugin allocates, because a workload may list only one
// allocator.
var pluginNames = []string{"first", "second"}

func (r *run) installPlugins() {
	for i, name := range pluginNames {
		r.plugins.Set(name, &plugin{run: r, name: name, allocates: i == 0})
		r.checker.setPluginUnavailable(name, false)
	}
}

func (r *run) drawPlugins() (list []v1alpha1.PluginReference) {
	for _, name := range pluginNames[:pick(r.rng, 1, 1, 2)] {
		list = append(list, v1alpha1.PluginReference{
			Name:      name,
			Mode:      pick(r.rng, "", "", "", v1alpha1.PluginModeShadow),
			OnFailure: pick(r.rng, v1alpha1.FailureHold, v1alpha1.FailureUseBuiltin),
		})
	}
	return list
}

// plugin answers at random while faults are injected, and otherwise allows
// everything. The honest judge is the exception.
type plugin struct {
	*run
	name      string
	allocates bool
}

func (p *plugin) Digest() string { return p.name }

func (p *plugin) Serves(hook abi.Hook, _ abi.Purpose) bool {
	return hook != abi.HookAllocate || p.allocates
}

func (*plugin) Validate(context.Context, abi.Common) error { return nil }

func (*plugin) Fingerprint(request abi.Request) [32]byte {
	header := request.Header()
	was := *header
	header.Now, header.State = start, nil
	data, err := json.Marshal(request)
	must(err)
	*header = was
	return sha256.Sum256(data)
}

func (p *plugin) Decide(_ context.Context, request abi.Request) (abi.Response, error) {
	response, err := p.decide(request)
	p.checker.answered(p.name, request, response, err)
	if p.alterAnswer != nil {
		p.alterAnswer(request, response)
	}
	return response, err
}

func (p *plugin) decide(request abi.Request) (abi.Response, error) {
	if p.injecting && p.oneIn(12) {
		return nil, &guest.Error{Reason: pick(p.rng, guest.ReasonFailed, guest.ReasonTimedOut), Message: "at random"}
	}
	// A random answer expires, so the workload is requeued after the faults
	// have stopped.
	var state json.RawMessage
	var requeue int
	if p.injecting {
		state = pick(p.rng, nil, nil, json.RawMessage("null"), strconv.AppendInt(nil, p.Int64N(9), 10))
		requeue = p.between(3, 30)
	}
	var response abi.Response
	switch request := request.(type) {
	case *abi.AllocateRequest:
		response = &abi.AllocateResponse{Sizes: p.allocate(request), State: state, RequeueAfterSeconds: requeue}
	case *abi.SelectRequest:
		selection := &abi.SelectResponse{Names: p.choose(request), State: state, RequeueAfterSeconds: requeue}
		p.askForActions(request, selection)
		response = selection
	case *abi.JudgeRequest:
		if p.honest && p.name == pluginNames[0] {
			response = p.judgeHonestly(request)
			break
		}
		verdict, target := p.judge(request)
		response = &abi.JudgeResponse{Verdict: verdict, Target: target, State: state, RequeueAfterSeconds: requeue}
	}
	return response, guest.Check(request, response)
}

// allocate sometimes moves a replica, which may make the answer illegal.
func (p *plugin) allocate(request *abi.AllocateRequest) map[string]int {
	sizes := map[string]int{}
	for _, subset := range request.Subsets {
		sizes[subset.Name] = subset.Default
	}
	if p.injecting && p.oneIn(3) {
		sizes[pick(p.rng, request.Subsets...).Name]++
		sizes[pick(p.rng, request.Subsets...).Name] -= pick(p.rng, 1, 1, 1, 0)
	}
	return sizes
}

func (p *plugin) choose(request *abi.SelectRequest) (names []string) {
	for i := range request.Items {
		item := &request.Items[i]
		wrong := p.injecting && p.oneIn(max(12, 4*len(request.Items)))
		guarded := p.injecting && request.Purpose == abi.PurposeEvict && p.oneIn(3)
		if item.Candidate != wrong && !guarded {
			names = append(names, item.Name)
		}
	}
	if p.injecting {
		p.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	}
	return names
}

func (p *plugin) judge(request *abi.JudgeRequest) (abi.Verdict, *int) {
	switch {
	case !p.injecting || !p.oneIn(4):
		return abi.VerdictProceed, nil
	case p.oneIn(2):
		return abi.VerdictProceed, new(p.between(-1, request.Total+1))
	}
	return pick(p.rng, abi.VerdictHold, abi.VerdictHold, abi.VerdictHold, abi.VerdictPause, abi.VerdictAbort, "maybe"),
		nil
}
