package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
)

// unseenKey is a key that cases have, but that never reaches the plugin, because it does not ask for it.
type unseenKey struct {
	// List is the list of the plugin's description that lacks the key.
	List string `json:"list"`
	Key  string `json:"key"`
	// Positions are those of the cases that have the key.
	Positions []string `json:"positions"`
}

// keyLists maps each list of a description to the keys of an item that it narrows.
var keyLists = map[string]func(*abi.Item) map[string]string{
	"labels":          func(i *abi.Item) map[string]string { return i.Labels },
	"annotations":     func(i *abi.Item) map[string]string { return i.Annotations },
	"nodeLabels":      func(i *abi.Item) map[string]string { return i.NodeLabels },
	"nodeAnnotations": func(i *abi.Item) map[string]string { return i.NodeAnnotations },
	"conditions":      func(i *abi.Item) map[string]string { return i.Conditions },
}

// findUnseenKeys compares each case with the request that the plugin gets for it.
func findUnseenKeys(plugin *guest.Plugin, cases []casefile.Case) []unseenKey {
	positions := map[[2]string][]string{}
	for _, c := range cases {
		sent, err := guest.Trim(c.Request, plugin.For(c.Request.Header().Settings).Description())
		if err != nil || c.Error != "" {
			continue // The case is about a request that is refused.
		}
		written, seen := guest.Items(c.Request), guest.Items(sent)
		unseen := map[[2]string]bool{}
		for i := range written {
			for list, keys := range keyLists {
				for key := range keys(&written[i]) {
					if _, ok := keys(&seen[i])[key]; !ok {
						unseen[[2]string{list, key}] = true
					}
				}
			}
		}
		for id := range unseen {
			positions[id] = append(positions[id], c.Position)
		}
	}
	found := []unseenKey{}
	for _, id := range slices.SortedFunc(maps.Keys(positions), func(a, b [2]string) int {
		return slices.Compare(a[:], b[:])
	}) {
		found = append(found, unseenKey{id[0], id[1], positions[id]})
	}
	return found
}

func (u unseenKey) print(w io.Writer) {
	where := u.Positions[0]
	if more := len(u.Positions) - 1; more > 0 {
		where += " and " + countOf(more, "more case")
	}
	printFinding(w, fmt.Sprintf("WARNING %s: the plugin never sees %q, as it does not ask for it in its %s",
		where, u.Key, u.List), "")
}
