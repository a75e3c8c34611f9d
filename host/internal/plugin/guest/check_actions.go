package guest

import (
	"slices"

	"tack.dev/tack/abi"
)

func checkActions(req *abi.SelectRequest, actions []abi.Action) error {
	switch {
	case len(actions) == 0:
		return nil
	case req.Purpose != "" && req.Purpose != abi.PurposeUpdate && req.Purpose != abi.PurposeEvict:
		return invalid("the answer asks for actions for purpose %s; only update and evict allow them", req.Purpose)
	case len(actions) > abi.MaxActions:
		return invalid("the answer asks for %d actions, over the limit of %d", len(actions), abi.MaxActions)
	}
	items := make(map[string]*abi.Item, len(req.Items))
	for i := range req.Items {
		items[req.Items[i].Name] = &req.Items[i]
	}
	for i, action := range actions {
		if err := checkAction(req, items, action); err != nil {
			return err
		}
		repeats := func(earlier abi.Action) bool { return earlier.Name == action.Name && earlier.Item == action.Item }
		if slices.ContainsFunc(actions[:i], repeats) {
			return invalid("the answer asks for action %q on %q twice", action.Name, action.Item)
		}
	}
	return nil
}

func checkAction(req *abi.SelectRequest, items map[string]*abi.Item, a abi.Action) error {
	item, peer := items[a.Item], items[a.Peer]
	switch {
	case len(req.Actions) == 0:
		return invalid("the answer asks for the unknown action %.63q; the request offers none", a.Name)
	case !slices.Contains(req.Actions, a.Name):
		return invalid("the answer asks for the unknown action %.63q; the Plugin declares %q", a.Name, req.Actions)
	case item == nil:
		return invalid("action %q is for the unknown item %.253q", a.Name, a.Item)
	case !item.Candidate:
		return invalid("action %q is for %q, which is not a candidate", a.Name, a.Item)
	case req.Purpose == abi.PurposeEvict && !item.Draining:
		return invalid("action %q is for %q, which is not draining", a.Name, a.Item)
	case a.Peer == "":
	case peer == nil:
		return invalid("action %q has the unknown peer %.253q", a.Name, a.Peer)
	case peer == item:
		return invalid("action %q has %q as both its item and its peer", a.Name, a.Item)
	case peer.Created.IsZero() && !peer.Ready: // A case file may leave out when a ready pod was created.
		return invalid("action %q has the peer %q, which has no pod", a.Name, a.Peer)
	}
	return nil
}
