package faults

import (
	"math"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

const unlimited = math.MaxInt

// answers records what one plugin has really answered.
type answers struct {
	// judged is the revision of the plugin's last verdict, and allows is how
	// many members that verdict allows.
	judged string
	allows int
	// selected holds every member that the plugin has selected, with the name
	// of the revision.
	selected sets.Set[memberRevision]
	// selectedAt holds when each member was last selected for an update.
	// updatable and evictable are the latest answers for those two purposes.
	selectedAt           map[string]time.Time
	updatable, evictable sets.Set[string]
	// wanted adds to updatable the items that the answer asks actions for, and
	// updatedIn is the reconcile of that answer.
	wanted    sets.Set[string]
	updatedIn int
	// failing holds the hooks and purposes whose last answer was an error.
	failing sets.Set[string]
	// away means that the plugin is unavailable, and returned is when it last
	// became available again.
	away     bool
	returned time.Time
}

// memberRevision is a member on a revision.
type memberRevision struct{ member, revision string }

func (c *checker) answersOf(plugin string) *answers {
	if c.answers[plugin] == nil {
		c.answers[plugin] = &answers{
			selected: sets.Set[memberRevision]{}, selectedAt: map[string]time.Time{}, failing: sets.Set[string]{},
		}
	}
	return c.answers[plugin]
}

func (c *checker) setPluginUnavailable(plugin string, away bool) {
	a := c.answersOf(plugin)
	if a.away && !away {
		a.returned = c.now()
	}
	a.away = away
}

// answered records a plugin's answer.
func (c *checker) answered(plugin string, request abi.Request, response abi.Response, err error) {
	workload, a, question := request.Header().Workload, c.answersOf(plugin), string(request.Hook())
	if workload.Kind == v1alpha1.KindContainerRecreateRequest {
		return
	}
	selection, _ := request.(*abi.SelectRequest)
	if selection != nil {
		question += string(selection.Purpose)
	}
	if judging, ok := request.(*abi.JudgeRequest); ok && !c.isShadow(plugin) {
		c.checkSamples(judging.Items)
	} else if selection != nil && !c.isShadow(plugin) {
		c.checkSamples(selection.Items)
	}
	a.failing.Delete(question)
	if err != nil {
		a.failing.Insert(question)
		if request.Hook() == abi.HookJudge {
			a.allows = 0
		}
		return
	}
	switch response := response.(type) {
	case *abi.SelectResponse:
		switch selection.Purpose {
		case abi.PurposeCreate, abi.PurposeRemove:
		case abi.PurposeEvict:
			a.evictable = sets.New(response.Names...)
			c.journal.note("plugin: %s lets drains take %v", plugin, sets.List(a.evictable))
		default:
			a.updatable, a.updatedIn = sets.New(response.Names...), c.reconciles
			a.wanted = a.updatable.Clone()
			for _, action := range response.Actions {
				a.wanted.Insert(action.Item)
			}
			for _, member := range response.Names {
				a.selected.Insert(memberRevision{member, workload.Revision})
				a.selectedAt[member] = c.now()
			}
		}
	case *abi.JudgeResponse:
		judged, allows := workload.Revision, 0
		if response.Verdict == abi.VerdictProceed {
			allows = ptr.Deref(response.Target, unlimited)
		}
		if allows != unlimited && (judged != a.judged || allows != a.allows) {
			c.journal.note("plugin: %s says %s, and allows %d on %s", plugin, response.Verdict, allows, judged)
		} else if judged != a.judged || allows != a.allows {
			c.journal.note("plugin: %s lets %s go on", plugin, judged)
		}
		a.judged, a.allows = judged, allows
	}
}

// isShadow reports whether a plugin may be running as a shadow, which gets its
// requests late and decides nothing.
func (c *checker) isShadow(plugin string) bool {
	return slices.ContainsFunc(c.specs(c.reconciling), func(spec client.Object) bool {
		return slices.ContainsFunc(pluginsOf(spec), func(listed v1alpha1.PluginReference) bool {
			return listed.Name == plugin && listed.Mode == v1alpha1.PluginModeShadow
		})
	})
}

// bindingPlugins returns the answers of the plugins that Tack must obey under a
// spec.
func (c *checker) bindingPlugins(actor string, spec client.Object) (binding []*answers) {
	for _, listed := range pluginsOf(spec) {
		a := c.answersOf(listed.Name)
		failed := len(a.failing) > 0 || a.away || !a.returned.Before(c.reconcileStart[actor])
		if listed.Mode != v1alpha1.PluginModeShadow && (listed.OnFailure != v1alpha1.FailureUseBuiltin || !failed) {
			binding = append(binding, a)
		}
	}
	return binding
}

// judgesAllow returns how many members the plugins now allow on the current revision.
func (c *checker) judgesAllow(actor string, spec client.Object) int {
	allowed := unlimited
	for _, a := range c.bindingPlugins(actor, spec) {
		if c.revisions[a.judged] != c.rollout.current {
			return 0
		}
		allowed = min(allowed, a.allows)
	}
	return allowed
}

// isSelected reports whether every binding plugin has selected a member for the
// current revision.
func (c *checker) isSelected(actor string, spec client.Object, member string) bool {
	return !slices.ContainsFunc(c.bindingPlugins(actor, spec), func(a *answers) bool {
		for p := range a.selected {
			if p.member == member && c.revisions[p.revision] == c.rollout.current {
				return false
			}
		}
		return true
	})
}
