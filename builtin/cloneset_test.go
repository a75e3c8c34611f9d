package builtin_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
)

const (
	zoneKey = "topology.kubernetes.io/zone"
	costKey = "controller.kubernetes.io/pod-deletion-cost"
)

// clone returns an available candidate. Place is "NODE", "NODE/ZONE" or "NODE/ZONE/RACK".
func clone(name, place string, edits ...func(*abi.Item)) abi.Item {
	parts := strings.Split(place+"//", "/")
	item := abi.Item{
		Name: name, Node: parts[0], Candidate: true, Ready: true, Available: true,
		NodeLabels: map[string]string{zoneKey: parts[1], "rack": parts[2]},
	}
	for _, edit := range edits {
		edit(&item)
	}
	return item
}

func minute(n int) time.Time { return time.Date(2026, time.January, 1, 0, n, 0, 0, time.UTC) }

func since(n int) func(*abi.Item) { return func(item *abi.Item) { item.AvailableSince = minute(n) } }

func costs(cost string) func(*abi.Item) {
	return func(item *abi.Item) { item.Annotations = map[string]string{costKey: cost} }
}

func labelled(key, value string) func(*abi.Item) {
	return func(item *abi.Item) { item.Labels = map[string]string{key: value} }
}

func unready(item *abi.Item) { item.Ready, item.Available = false, false }

func stays(item *abi.Item) { item.Candidate = false }

func orderClones(t rapid.TB, purpose abi.Purpose, settings string, items []abi.Item) []string {
	t.Helper()
	resp, err := builtin.Select(&abi.SelectRequest{
		Common:  abi.Common{Workload: abi.Workload{Kind: "CloneSet"}, Settings: []byte(settings)},
		Purpose: purpose, Budget: 1, Items: items,
	})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return resp.Names
}

func TestTheOrderOfAScaleDown(t *testing.T) {
	spread := []abi.Item{
		clone("a", "n1/z1/r1"), clone("b", "n2/z1/r2"), clone("c", "n3/z1/r3"), clone("d", "n4/z2/r4"),
		clone("e", "n4/z2/r4"),
	}
	for name, tc := range map[string]struct {
		settings string
		items    []abi.Item
		want     string
	}{
		"unready, then cheap, then the newest of a crowded node": {items: []abi.Item{
			clone("a", "n1", since(1)), clone("b", "n1", since(2)), clone("c", "n1", since(3)),
			clone("d", "n2", costs("-1")), clone("e", "n3", unready),
		}, want: "e d c b a"},
		"unscheduled, starting, unready, unavailable": {items: []abi.Item{
			clone("a", "n1", costs("-9")), clone("b", "n2", func(i *abi.Item) { i.Available = false }),
			clone("c", "n3", unready),
			clone("d", "n4", unready, func(i *abi.Item) { i.WaitingReason = "ContainerCreating" }),
			clone("e", "", unready),
		}, want: "e d c b a"},
		"a cost that is no 32-bit number counts as 0": {items: []abi.Item{
			clone("a", "n1", costs("1")), clone("b", "n2", costs("cheap")), clone("c", "n3", costs("-3000000000")),
			clone("d", "n4", costs("3000000000")), clone("e", "n5", costs("-1")),
		}, want: "e b c d a"},
		"cost, then a drain, then the zones": {items: []abi.Item{
			clone("a", "n1/z1"), clone("b", "n1/z1"), clone("c", "n2/z2", func(i *abi.Item) { i.Draining = true }),
			clone("d", "n3/z3", costs("-1")),
		}, want: "d c a b"},
		"the fullest zone before the fullest node": {items: spread, want: "a d b c e"},
		"a constraint's key before the zone": {
			settings: `{"topologyKeys": ["rack"]}`, items: spread, want: "d a b c e",
		},
		"the hostname needs no label": {
			settings: `{"topologyKeys": ["kubernetes.io/hostname"]}`, items: spread, want: "d a b c e",
		},
		"a deletion that has begun before all else": {settings: `{"begun": ["e"]}`, items: spread, want: "e a d b c"},
		"pods that may not go still fill their zone": {items: []abi.Item{
			clone("a", "n1/z1"), clone("b", "n2/z1"), clone("c", "n3/z2"), clone("d", "n4/z2", stays),
			clone("e", "n5/z2", stays),
		}, want: "c a b"},
		"more restarts, then newer, then by name": {items: []abi.Item{
			clone("b", "n1"), clone("a", "n2"), clone("c", "n3", func(i *abi.Item) { i.Created = minute(1) }),
			clone("d", "n4", func(i *abi.Item) { i.Restarts = 1 }),
		}, want: "d c a b"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(orderClones(t, abi.PurposeRemove, tc.settings, tc.items), " "); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

// However many pods go, each is from a zone that is the fullest at its turn.
func TestAScaleDownKeepsZonesEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var items []abi.Item
		zoneOf, sizes := map[string]string{}, map[string]int{}
		for i := range rapid.IntRange(1, 40).Draw(t, "pods") {
			name, zone := fmt.Sprint("p", i), fmt.Sprint("z", rapid.IntRange(0, 3).Draw(t, "zone"))
			place := fmt.Sprint(zone, "n", rapid.IntRange(0, 3).Draw(t, "node"), "/", zone)
			items = append(items, clone(name, place, since(rapid.IntRange(0, 5).Draw(t, "since"))))
			zoneOf[name] = zone
			sizes[zone]++
		}
		settings := rapid.SampledFrom([]string{"", `{"topologyKeys": ["` + zoneKey + `"]}`}).Draw(t, "settings")
		order := orderClones(t, abi.PurposeRemove, settings, items)
		if len(order) != len(items) {
			t.Fatalf("only %v are named", order)
		}
		for _, name := range order {
			if sizes[zoneOf[name]] != slices.Max(slices.Collect(maps.Values(sizes))) {
				t.Fatalf("%s goes from %s while the zones have %v", name, zoneOf[name], sizes)
			}
			sizes[zoneOf[name]]--
		}
		shuffled := rapid.Permutation(items).Draw(t, "shuffled")
		if again := orderClones(t, abi.PurposeRemove, settings, shuffled); !slices.Equal(again, order) {
			t.Fatalf("the order of the items changes %v to %v", order, again)
		}
	})
}

const scatterHot = `{"scatterStrategy": [{"key": "hot", "value": "yes"}]}`

// hotClones returns a pod for each letter. H stands for one that scatterHot matches.
func hotClones(pattern string) (items []abi.Item) {
	for i, letter := range pattern {
		items = append(items, clone(fmt.Sprintf("%02d%c", i, letter), "n1"))
		if letter == 'H' {
			labelled("hot", "yes")(&items[i])
		}
	}
	return items
}

func patternOf(names []string) (letters string) {
	for _, name := range names {
		letters += name[len(name)-1:]
	}
	return letters
}

func TestScatterSpreadsTheMatchingPods(t *testing.T) {
	for pattern, want := range map[string]string{
		"HHH.......": "H....H...H",
		".......HHH": "H....H...H",
		"HHHHH..":    "HH.HH.H",
		".H...":      ".H...",
		"HHH.":       "HHH.",
	} {
		if got := patternOf(orderClones(t, abi.PurposeUpdate, scatterHot, hotClones(pattern))); got != want {
			t.Errorf("%s is ordered %s, want %s", pattern, got, want)
		}
	}
}

// The order is worked out anew after each pod, and must still add up to a scattered rollout.
func TestScatterHoldsOverAWholeRollout(t *testing.T) {
	for _, pattern := range []string{"HHH.......", ".......HHH", "HH....", "HHHH............", "..HH..HH..H..."} {
		items := hotClones(pattern)
		var taken []string
		for range items {
			next := orderClones(t, abi.PurposeUpdate, scatterHot, items)[0]
			item := &items[slices.IndexFunc(items, func(item abi.Item) bool { return item.Name == next })]
			item.Candidate, item.Updated, taken = false, true, append(taken, next)
		}
		if got := patternOf(taken); strings.Contains(got, "HH") || !strings.HasSuffix(got, "H") {
			t.Errorf("%s is updated in the order %s", pattern, got)
		}
	}
}

func TestTheOrderOfACloneSetsUpdate(t *testing.T) {
	const weights = `"weightPriority": [{"weight": 5, "matchSelector": {"matchLabels": {"tier": "low"}}}]`
	items := []abi.Item{
		clone("a", "n1", since(1), costs("-1")), clone("b", "n1", since(2), labelled("tier", "low")),
		clone("c", "n2", since(3)), clone("d", "n3", unready), clone("e", "", unready), clone("f", "n4", stays),
	}
	for settings, want := range map[string]string{
		``:                                  "e d c b a",
		`{` + weights + `}`:                 "b e d c a",
		`{"begun": ["a"], ` + weights + `}`: "a b e d c",
	} {
		if got := strings.Join(orderClones(t, abi.PurposeUpdate, settings, items), " "); got != want {
			t.Errorf("with the settings %s: got %s, want %s", settings, got, want)
		}
	}
}
