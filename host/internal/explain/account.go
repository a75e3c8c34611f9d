package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/casefile"
	"tack.dev/tack/host/internal/record"
	"tack.dev/tack/host/internal/strategy"
)

// Account is what one pass decided, and how. It is what -o json prints.
type Account struct {
	Time time.Time `json:"time"`
	// Answers are in the order in which the strategies were asked.
	Answers []Answer `json:"answers,omitempty"`
	// Limits is nil unless a rollout's step was worked out.
	Limits *Limits `json:"limits,omitempty"`
	// Writes are those that the pass would make, in order.
	Writes []Write `json:"writes,omitempty"`
	// NextTimer is when there is another pass even if nothing changes.
	NextTimer *time.Time `json:"nextTimer,omitempty"`
	// LeftOut names the plugins that serve but could not be asked here. If there is
	// one, the releases, writes and timer are not the manager's.
	LeftOut []string `json:"leftOut,omitempty"`
	// Caveats say where the manager may know better.
	Caveats []string `json:"caveats,omitempty"`

	mu sync.Mutex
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
	// Either Response or Failure is set.
	Response abi.Response `json:"response,omitempty"`
	Failure  string       `json:"failure,omitempty"`

	decision strategy.Decision
}

// Limits is what the host made of the answers.
type Limits struct {
	Members int `json:"members"`
	// Taken is how many are updated, or on their way.
	Taken int `json:"taken"`
	// Budget is what Spent leaves of MaxUnavailable, which is nil if every member
	// may go at once.
	MaxUnavailable *int `json:"maxUnavailable,omitempty"`
	Spent          int  `json:"spent"`
	Budget         int  `json:"budget"`
	// Unavailable lists every such member, whether or not it costs budget.
	Unavailable []Member `json:"unavailable,omitempty"`
	Partition   int      `json:"partition,omitempty"`
	Target      *int     `json:"target,omitempty"`
	// Unasked says why no strategy had a say in what goes, if none had.
	Unasked string `json:"unasked,omitempty"`
	// Of the members that the strategies chose, Released go now and Cut do not.
	Released []string `json:"released,omitempty"`
	Cut      []Member `json:"cut,omitempty"`
}

// Member is a pod, node or subset, and what is the matter with it.
type Member struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

// Write is one request to the API server.
type Write struct {
	Verb string `json:"verb"`
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Subresource is empty for the object itself.
	Subresource string `json:"subresource,omitempty"`
}

func (a *Account) hear(d strategy.Decision) {
	d = d.Detach()
	answer := Answer{
		Plugin: d.Plugin, SHA256: d.Digest, Hook: d.Request.Hook(), Signals: d.Request.Header().Signals, Response: d.Response, decision: d,
	}
	if d.Failure != nil {
		answer.Failure = string(d.Failure.Reason) + ": " + d.Failure.Message
	}
	if request, ok := d.Request.(*abi.SelectRequest); ok {
		answer.Purpose = request.Purpose
		for i := range request.Items {
			if request.Items[i].Candidate {
				answer.Candidates++
			}
		}
	}
	a.Answers = append(a.Answers, answer)
}

func (a *Account) cut(c strategy.Cutting) {
	l := &Limits{
		Members: len(c.Items), Taken: c.Taken, Budget: c.Budget, Partition: c.Partition, Target: c.Target,
		Unasked: c.Unasked, Released: c.Released,
	}
	if c.Ledger != nil {
		l.MaxUnavailable, l.Spent = &c.Ledger.MaxUnavailable, c.Ledger.Spent
	}
	for i := range c.Items {
		if item := &c.Items[i]; !item.Available || item.Terminating {
			l.Unavailable = append(l.Unavailable, Member{item.Name, trouble(item)})
		}
	}
	released := make(map[string]bool, len(c.Released))
	for _, name := range c.Released {
		released[name] = true
	}
	for i := range c.Chosen {
		if name := c.Chosen[i].Name; !released[name] {
			l.Cut = append(l.Cut, Member{name, c.Why})
		}
	}
	a.Limits = l
}

// trouble says why a member is not available.
func trouble(item *abi.Item) string {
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

func (a *Account) caveat(format string, args ...any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if caveat := fmt.Sprintf(format, args...); !slices.Contains(a.Caveats, caveat) {
		a.Caveats = append(a.Caveats, caveat)
	}
}

// Cases returns the decisions of one plugin as cases. An empty name means the last
// plugin that was asked or, if none was, the built-in strategy.
func (a *Account) Cases(plugin string) ([]casefile.Case, error) {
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
