package builtin

import (
	"slices"

	"tack.dev/tack/abi"
)

// Share is a subset while its size is being chosen.
type Share struct{ Size, Limit int }

// Grow adds up to amount replicas to the shares, which are in the order of the
// request's subsets. It adds fewer only when every share is at its limit.
type Grow func(shares []Share, amount int)

// AllocateWith is Allocate with every free choice left to grow. It keeps the
// bounds and the rules of each mode, so a plugin need only say where the next
// replicas go. Grow is called several times, and must keep nothing between calls.
func AllocateWith(req *abi.AllocateRequest, grow Grow) (abi.AllocateResponse, error) {
	// Allocate fails exactly when no answer is legal.
	resp, err := Allocate(req)
	if err != nil {
		return resp, err
	}
	d := division{req, grow}
	shares := d.least()
	switch {
	case sum(shares) <= req.Replicas:
		shares = d.aroundBlocked(shares)
	case req.Mode == abi.ModeAdaptive:
		// Here the minimums cover running pods, so choose which of those stay.
		for i, subset := range req.Subsets {
			if subset.Exact == nil {
				shares[i] = Share{Limit: subset.Min}
			}
		}
		d.topUp(shares)
	default:
		resp.Reason = "the minimums exceed the replicas, so they are met in list order"
		return resp, nil
	}
	for i, subset := range req.Subsets {
		resp.Sizes[subset.Name] = shares[i].Size
	}
	return resp, nil
}

type division struct {
	*abi.AllocateRequest
	grow Grow
}

// least returns a share for each subset, at the smallest size that the subset may have.
func (d division) least() []Share {
	shares := make([]Share, len(d.Subsets))
	for i, subset := range d.Subsets {
		switch {
		case subset.Exact != nil:
			shares[i] = Share{*subset.Exact, *subset.Exact}
		case subset.Max != nil:
			shares[i] = Share{subset.Min, max(subset.Min, *subset.Max)}
		default:
			shares[i] = Share{subset.Min, max(subset.Min, d.Replicas)}
		}
	}
	return shares
}

func (d division) topUp(shares []Share) {
	if missing := d.Replicas - sum(shares); missing > 0 {
		d.grow(shares, missing)
	}
}

// aroundBlocked divides the replicas, counting on a blocked subset only for the pods that it
// already runs.
func (d division) aroundBlocked(least []Share) []Share {
	shares := slices.Clone(least)
	for i, subset := range d.Subsets {
		switch share := &shares[i]; {
		case subset.Blocked && d.Mode == abi.ModeReserve:
			healthy := max(subset.Size-subset.Reserved, 0)
			*share = Share{min(share.Size, healthy), min(share.Limit, healthy)}
		case subset.Blocked:
			share.Limit = min(share.Limit, max(share.Size, subset.Ready))
		}
	}
	d.topUp(shares)
	if d.Mode == abi.ModeReserve {
		d.keepPlaces(shares, least)
		return shares
	}
	// Replicas that fit nowhere else go to a blocked subset. The adaptive mode allows that only up
	// to the subset's maximum, which in that mode is the number of scheduled pods.
	for i, subset := range d.Subsets {
		if d.Mode != abi.ModeAdaptive || subset.Max != nil {
			shares[i].Limit = least[i].Limit
		}
	}
	d.topUp(shares)
	return shares
}

// keepPlaces gives each blocked subset the size that it would have if it were not blocked, in
// addition to the extra pods that run elsewhere. A subset does not grow while it has pods that
// cannot run.
func (d division) keepPlaces(shares, least []Share) {
	ideal := slices.Clone(least)
	d.topUp(ideal)
	for i, subset := range d.Subsets {
		place := ideal[i].Size
		if subset.Reserved > 0 && subset.Exact == nil {
			place = min(place, subset.Size)
		}
		if subset.Blocked {
			shares[i].Size = max(shares[i].Size, place)
		}
	}
}

func sum(shares []Share) (total int) {
	for _, share := range shares {
		total += share.Size
	}
	return total
}
