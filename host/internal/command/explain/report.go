package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/record"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Report is what one reconcile decided, and why. "tack explain -o json" prints it.
type Report struct {
	Time time.Time `json:"time"`
	// Policies are the RolloutPolicies that cover the workload.
	Policies []Policy `json:"policies,omitempty"`
	// Answers are in the order in which the strategies were asked.
	Answers []Answer `json:"answers,omitempty"`
	// Limits is nil if the reconcile did not get as far as advancing the rollout.
	Limits *Limits `json:"limits,omitempty"`
	// Writes are the writes that the reconcile would make, in order.
	Writes []Write `json:"writes,omitempty"`
	// NextTimer is when the workload is requeued even if nothing changes.
	NextTimer *time.Time `json:"nextTimer,omitempty"`
	// LeftOut names the plugins that the manager uses but that could not be asked here.
	// If there are any, the approved members, the writes and the timer may differ from the
	// manager's.
	LeftOut []string `json:"leftOut,omitempty"`
	// Unsampled names the plugins that lacked the samples which the manager takes from pods. The same
	// may then differ, and so may those plugins' answers.
	Unsampled []string `json:"unsampled,omitempty"`
	// Caveats say where the manager may decide differently.
	Caveats []string `json:"caveats,omitempty"`

	// preparations are those in the workload's status.
	preparations []v1alpha1.Preparation
	mu           sync.Mutex
}

// Answer is what one strategy said to one question.
type Answer struct {
	// Plugin is empty for the built-in strategy.
	Plugin  string      `json:"plugin,omitempty"`
	SHA256  string      `json:"sha256,omitempty"`
	Hook    abi.Hook    `json:"hook"`
	Purpose abi.Purpose `json:"purpose,omitempty"`
	// Candidates is how many there were to select from.
	Candidates int                   `json:"candidates,omitempty"`
	Signals    map[string]abi.Signal `json:"signals,omitempty"`
	// ItemSignals has the signals of each item, by the item's name.
	ItemSignals map[string]map[string]abi.Signal `json:"itemSignals,omitempty"`
	// Either Response or Failure is set.
	Response abi.Response `json:"response,omitempty"`
	Failure  string       `json:"failure,omitempty"`

	decision strategy.Decision
}

// Limits shows how the budget and the other limits were applied to the strategies' answers.
type Limits struct {
	Members int `json:"members"`
	// Begun is how many members are updated or being updated.
	Begun int `json:"taken"`
	// Budget is MaxUnavailable minus Spent. MaxUnavailable is nil if every member may be updated at
	// once.
	MaxUnavailable *int `json:"maxUnavailable,omitempty"`
	Spent          int  `json:"spent"`
	Budget         int  `json:"budget"`
	// Outgoing is how many old pods of a CloneSet have a successor already, and SurgeRoom how many more
	// successors may be created.
	Outgoing  int `json:"outgoing,omitempty"`
	SurgeRoom int `json:"surgeRoom,omitempty"`
	// Unavailable lists every unavailable member, whether or not it counts against the budget.
	Unavailable []Member `json:"unavailable,omitempty"`
	// Draining names the ready members whose nodes are being drained.
	Draining  []string `json:"draining,omitempty"`
	Partition int      `json:"partition,omitempty"`
	Target    *int     `json:"target,omitempty"`
	// Unasked says why the strategies were not asked to select. It is empty if they were.
	Unasked string `json:"unasked,omitempty"`
	// The strategies' selection is split into the Approved members, which are updated now, and the
	// members that a limit has Cut.
	Approved []string `json:"released,omitempty"`
	Cut      []Member `json:"cut,omitempty"`
}

// Member is a pod, node or subset, with the reason why it is listed.
type Member struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

// Write is one request to the API server, or one action's request to a pod.
type Write struct {
	Verb string `json:"verb"`
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Subresource is empty for the object itself.
	Subresource string `json:"subresource,omitempty"`
}

// addDecision implements strategy.Services.Observe.
func (a *Report) addDecision(d strategy.Decision) {
	d = d.Detach()
	answer := Answer{
		Plugin: d.Plugin, SHA256: d.Digest, Hook: d.Request.Hook(), Signals: d.Request.Header().Signals,
		Response: d.Response, decision: d,
	}
	if d.Failure != nil {
		answer.Failure = d.Failure.Error()
	}
	switch request := d.Request.(type) {
	case *abi.SelectRequest:
		answer.Purpose, answer.ItemSignals = request.Purpose, signalsOf(request.Items)
		for i := range request.Items {
			if request.Items[i].Candidate {
				answer.Candidates++
			}
		}
	case *abi.JudgeRequest:
		answer.ItemSignals = signalsOf(request.Items)
	}
	a.Answers = append(a.Answers, answer)
}

func signalsOf(items []abi.Item) map[string]map[string]abi.Signal {
	all := map[string]map[string]abi.Signal{}
	for i := range items {
		if item := &items[i]; len(item.Signals) > 0 {
			all[item.Name] = item.Signals
		}
	}
	return all
}

func (a *Report) addWrite(w Write) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.Writes = append(a.Writes, w)
}

// lacksSamples notes that a plugin is asked without the samples that the manager takes from pods.
func (a *Report) lacksSamples(plugin string) {
	if !slices.Contains(a.Unsampled, plugin) {
		a.Unsampled = append(a.Unsampled, plugin)
	}
	a.caveat("Plugin %s lacks the samples that the manager takes from pods, so its answers here are not those "+
		"that the manager gets. The status above quotes the reason that it gave the manager.", plugin)
}

// setLimits implements strategy.Services.Trace.
func (a *Report) setLimits(c strategy.StepTrace) {
	l := &Limits{
		Members: len(c.Items), Begun: c.Begun, Budget: c.Budget, Partition: c.Partition, Target: c.Target,
		Unasked: c.Unasked, Approved: c.Approved, Outgoing: len(c.Surge.Outgoing), SurgeRoom: c.Surge.Room,
	}
	if c.Usage != nil {
		l.MaxUnavailable, l.Spent = &c.Usage.MaxUnavailable, c.Usage.Spent
	}
	for _, item := range slices.Concat(c.Items, c.Surge.Outgoing, c.Bystanders) {
		if !item.Available || item.Terminating {
			l.Unavailable = append(l.Unavailable, Member{item.Name, whyUnavailable(&item)})
		}
		if item.Draining && item.Ready && !item.Terminating {
			l.Draining = append(l.Draining, item.Name)
		}
	}
	approved := sets.New(c.Approved...)
	for i := range c.Selected {
		if name := c.Selected[i].Name; !approved.Has(name) {
			l.Cut = append(l.Cut, Member{name, a.whyCut(name, c.Why)})
		}
	}
	a.Limits = l
}

// whyCut says why a selected member is not approved. Limit is the first limit that the selection has met. If
// that is about one member, it reads "NAME is not updated, as CAUSE".
func (a *Report) whyCut(name, limit string) string {
	if a.awaitsAction(name) {
		return "an action or an undo has yet to succeed"
	}
	switch first, cause, found := strings.Cut(limit, " is not updated, as "); {
	case !found:
		return limit
	case first == name:
		return cause
	default:
		return first + " must go first"
	}
}

// awaitsAction reports whether a member has an action or an undo running, or is asked to have an action that has
// not succeeded.
func (a *Report) awaitsAction(member string) bool {
	succeeded := sets.New[string]()
	for i := range a.preparations {
		switch p := &a.preparations[i]; {
		case p.Item != member:
		case rollout.InFlight(p):
			return true
		case p.Phase == v1alpha1.PreparationSucceeded:
			succeeded.Insert(p.Action)
		}
	}
	isPending := func(action abi.Action) bool { return action.Item == member && !succeeded.Has(action.Name) }
	return slices.ContainsFunc(a.Answers, func(answer Answer) bool {
		response, ok := answer.Response.(*abi.SelectResponse)
		return ok && slices.ContainsFunc(response.Actions, isPending)
	})
}

// whyUnavailable says why a member is not available.
func whyUnavailable(item *abi.Item) string {
	switch {
	case item.NodeLost:
		return "its node is lost"
	case item.NodeNotReady:
		return "its node is not ready"
	case item.Terminating:
		return "being replaced"
	case item.Created.IsZero():
		return "missing"
	case item.Ready:
		return "not ready for long enough"
	}
	return cmp.Or(item.WaitingReason, "not ready")
}

func (a *Report) caveat(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if caveat := fmt.Sprintf(format, args...); !slices.Contains(a.Caveats, caveat) {
		a.Caveats = append(a.Caveats, caveat)
	}
}

// Cases returns the decisions of one plugin as cases. An empty name means the last
// plugin that was asked or, if none was, the built-in strategy.
func (a *Report) Cases(plugin string) ([]casefile.Case, error) {
	var asked []string
	for _, answer := range a.Answers {
		if answer.Plugin != "" && !slices.Contains(asked, answer.Plugin) {
			asked = append(asked, answer.Plugin)
		}
	}
	switch {
	case len(a.Answers) == 0:
		return nil, errors.New("there is no decision to save, as no strategy is being asked anything")
	case plugin != "" && !slices.Contains(asked, plugin):
		return nil, fmt.Errorf("plugin %q is not being asked anything; those that are: %q", plugin, asked)
	case plugin == "" && len(asked) > 0:
		plugin = asked[len(asked)-1]
	}
	var cases []casefile.Case
	for _, answer := range a.Answers {
		if answer.Plugin == plugin {
			c, err := record.Case(answer.decision)
			if err != nil {
				return nil, err
			}
			cases = append(cases, c)
		}
	}
	return cases, nil
}
