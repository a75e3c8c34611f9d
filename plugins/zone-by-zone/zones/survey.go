package zones

import (
	"cmp"
	"slices"

	"tack.dev/tack/abi"
)

// zone sums up the items that are updated together: the pods of one zone or
// set, or one subset.
type zone struct {
	name            string
	subset          *abi.Item // nil for pods
	isSet, isCustom bool
	members         int

	// candidates are in the order that the previous strategy gave them. down lists the candidates
	// that are not serving, and so cost no budget.
	candidates, down []string
	// started is true once a member is updated or being updated.
	started bool
	// moving names a member that is being updated or is not available yet after its update. vacant
	// names a member that has no pod. Each is the first such member by name, or empty.
	moving, vacant string
	// lost counts the members that would be moving or vacant but whose nodes are not ready.
	// stranded is the first of them.
	lost     int
	stranded string
}

// survey is the items of a request, grouped by zone.
type survey struct {
	// zones are in the order in which they are updated.
	zones []*zone
	// unplaced holds the replacements that have no node yet, and so could belong
	// to any zone.
	unplaced zone
	// counted is true if the items are subsets, and some have replicas.
	counted bool
}

func newSurvey(req *abi.SelectRequest, o *Options) *survey {
	s := &survey{}
	if req.Workload.Kind == "UnitedDeployment" && o.Custom == nil {
		s.addSubsets(req.Items)
	} else {
		s.addPods(req.Items, o)
	}
	for _, z := range s.zones {
		// A few dead nodes must not stop a fleet, but when most of a zone has
		// gone down, the update may be why.
		if z.moving == "" && 2*z.lost > z.members {
			z.moving = z.stranded
		}
	}
	return s
}

// addSubsets makes each item a zone, in listed order.
func (s *survey) addSubsets(items []abi.Item) {
	s.counted = slices.ContainsFunc(items, func(item abi.Item) bool { return item.Replicas > 0 })
	for i := range items {
		z := &zone{name: items[i].Name, subset: &items[i]}
		z.add(&items[i], items[i].Candidate)
		if s.empty(&items[i]) {
			z.moving, z.vacant = "", ""
		}
		s.zones = append(s.zones, z)
	}
	slices.SortStableFunc(s.zones, func(a, b *zone) int { return cmp.Compare(a.subset.Ordinal, b.subset.Ordinal) })
}

// empty reports whether an item is a subset with no pods to wait for or watch.
func (s *survey) empty(item *abi.Item) bool {
	return s.counted && item != nil && item.Replicas == 0
}

// addPods groups items by their zones, which go in order of name. Nodes without
// the label go last.
func (s *survey) addPods(items []abi.Item, o *Options) {
	byName := map[string]*zone{}
	for i := range items {
		item := &items[i]
		name, known := o.zoneOf(item)
		candidate := o.isCandidate(item)
		if !known && !candidate {
			s.unplaced.add(item, false)
			continue
		}
		z := byName[name]
		if z == nil {
			z = o.newZone(name)
			byName[name] = z
			s.zones = append(s.zones, z)
		}
		z.add(item, candidate)
	}
	slices.SortFunc(s.zones, func(a, b *zone) int {
		if a.name == "" || b.name == "" {
			return cmp.Compare(b.name, a.name)
		}
		if o.Custom != nil {
			return o.Custom.Compare(a.name, b.name)
		}
		return cmp.Compare(a.name, b.name)
	})
}

func (z *zone) add(item *abi.Item, candidate bool) {
	z.members++
	if candidate {
		z.candidates = append(z.candidates, item.Name)
		if !item.Ready && !item.Available {
			z.down = append(z.down, item.Name)
		}
		return
	}
	touched := item.Updated || item.Terminating
	z.started = z.started || touched
	switch {
	case item.Available && !item.Terminating:
	case item.Group != "" && !item.Updated && item.Created.IsZero():
		// A RolloutGroup's member without a pod counts as terminating, even if it waits for another pod.
		z.vacant = first(z.vacant, item.Name)
	case !touched && !item.Created.IsZero():
		// This is an old pod that something else holds back, such as a partition. Waiting for the
		// pod would not make it available.
	case item.NodeNotReady:
		z.lost++
		z.stranded = first(z.stranded, item.Name)
	case touched:
		z.moving = first(z.moving, item.Name)
	default:
		z.vacant = first(z.vacant, item.Name)
	}
}

// first picks by name, so that a reason does not change with the items' order.
func first(sofar, name string) string {
	if sofar == "" {
		return name
	}
	return min(sofar, name)
}

// find returns the first zone that matches, or nil.
func (s *survey) find(match func(*zone) bool) *zone {
	if i := slices.IndexFunc(s.zones, match); i >= 0 {
		return s.zones[i]
	}
	return nil
}

// awaited names a member that the zone is waiting for, if there is one.
func (z *zone) awaited() string { return cmp.Or(z.moving, z.vacant) }

func (z *zone) String() string {
	switch {
	case z.subset != nil:
		return "subset " + z.name
	case z.isSet:
		return "set " + z.name
	case z.isCustom && z.name == "":
		return "the members without a group"
	case z.isCustom:
		return "group " + z.name
	case z.name == "":
		return "the nodes without a zone"
	default:
		return "zone " + z.name
	}
}
