package zones

import (
	"encoding/json"
	"maps"
	"slices"

	"tack.dev/tack/abi"
)

// Evict lets node drains take one zone at a time. While every member is available it names them all,
// and Tack lets one of them go. After that it names only the candidates of the zone that has an
// unavailable member. It names none if there are several such zones, or might be.
//
// An evicted pod's replacement has no node at first, and may then get one in another zone. Until it
// is available, it counts for both the zone that it has left and the one that it is in.
func Evict(req *abi.SelectRequest, o Options) abi.SelectResponse {
	before := recallHomes(req.State)
	homes := make(map[string]string, len(req.Items))
	down := map[string]string{} // the first unavailable member of each zone
	var homeless string
	for i := range req.Items {
		item := &req.Items[i]
		available := item.Available && !item.Terminating
		current, placed := o.zoneOf(item)
		home, known := before[item.Name]
		if o.ByGroup || placed && (available || !known) {
			home, known = current, true
		}
		if known {
			homes[item.Name] = home
		}
		switch {
		case available:
		case !known:
			homeless = first(homeless, item.Name)
		case placed:
			down[current] = first(down[current], item.Name)
			fallthrough
		default:
			down[home] = first(down[home], item.Name)
		}
	}

	resp := o.spare(req.Items, down, homeless)
	if o.ByGroup || req.Workload.Kind == "CloneSet" {
		homes = nil // A member never changes its set, and a clone's successor has another name.
	}
	if !maps.Equal(homes, before) {
		resp.State = encodeHomes(homes)
	}
	return resp
}

// spare names the candidates that may go while some zones have an unavailable member.
func (o *Options) spare(items []abi.Item, down map[string]string, homeless string) abi.SelectResponse {
	describe := func(name string) string { return o.newZone(name).String() }
	disturbed := slices.Sorted(maps.Keys(down))
	var resp abi.SelectResponse
	switch {
	case homeless != "" && o.Custom != nil:
		return abi.SelectResponse{Reason: "drains wait for " + homeless + ", whose group is not known"}
	case homeless != "":
		return abi.SelectResponse{Reason: "drains wait for " + homeless + ", whose zone is not known"}
	case len(disturbed) > 1:
		lack := func(name string) string { return describe(name) + " lacks " + down[name] }
		return abi.SelectResponse{Reason: "drains wait, as " + lack(disturbed[0]) + " and " + lack(disturbed[1])}
	case len(disturbed) == 1:
		resp.Reason = "drains may take only from " + describe(disturbed[0]) + ", which has a pod down"
	}
	for i := range items {
		name, placed := o.zoneOf(&items[i])
		if o.isCandidate(&items[i]) && (len(disturbed) == 0 || placed && name == disturbed[0]) {
			resp.Names = append(resp.Names, items[i].Name)
		}
	}
	return resp
}

// placement is the state of Evict.
type placement struct {
	// Members lists, by zone, the members that were last available there.
	Members map[string][]string `json:"members"`
}

var null = json.RawMessage("null")

// Tack snapshots a plugin after init, so this analyses the type once for all decisions.
func init() { recallHomes(encodeHomes(map[string]string{"": ""})) }

// recallHomes returns each member's stored zone. Unreadable state counts as none.
func recallHomes(state json.RawMessage) map[string]string {
	var p placement
	if len(state) == 0 || json.Unmarshal(state, &p) != nil {
		return nil
	}
	homes := map[string]string{}
	for _, zone := range slices.Sorted(maps.Keys(p.Members)) {
		for _, member := range p.Members[zone] {
			homes[member] = zone
		}
	}
	return homes
}

// encodeHomes returns the state that stores each member's zone, or that clears it if they do not fit.
func encodeHomes(homes map[string]string) json.RawMessage {
	const leastPerMember = len(`"a",`)
	if len(homes) == 0 || len(homes) > abi.MaxStateBytes/leastPerMember {
		return null
	}
	p := placement{Members: map[string][]string{}}
	for _, member := range slices.Sorted(maps.Keys(homes)) {
		p.Members[homes[member]] = append(p.Members[homes[member]], member)
	}
	state, err := json.Marshal(p)
	if err != nil || len(state) > abi.MaxStateBytes {
		return null
	}
	return state
}
