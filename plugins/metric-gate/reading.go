package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"tack.dev/tack/abi"
)

// reading is what one signal says about the revision. It passes if both breach and missing are empty.
type reading struct {
	// breach says how the subject is out of bounds, and value is what was measured.
	subject, breach, value string
	// missing says why the signal cannot be judged in full.
	missing string
}

// forEachItem reports whether the Plugin object samples a signal for each pod.
func forEachItem(req *abi.JudgeRequest, name string) bool {
	for i := range req.Items {
		if _, ok := req.Items[i].Signals[name]; ok {
			return true
		}
	}
	return false
}

func read(req *abi.JudgeRequest, name string, b bounds) reading {
	signal, defined := req.Signals[name]
	switch {
	case forEachItem(req, name):
		return readItems(req.Items, name, b)
	case !defined:
		return reading{missing: "the Plugin object defines no such signal"}
	case problem(signal) != "":
		return reading{missing: problem(signal)}
	}
	r := reading{subject: name, breach: b.breach(*signal.Value), value: fmt.Sprintf("%g", *signal.Value)}
	if b.compares() {
		r.missing = "a ratio needs a value for each pod; give the signal by or http in the Plugin object"
	}
	return r
}

// problem says why a sample has no value, or returns "".
func problem(signal abi.Signal) string {
	if signal.Value == nil {
		return cmp.Or(signal.Error, "it has no value")
	}
	return signal.Error
}

// readItems checks each updated pod, and then compares their mean with that of the stable pods that
// are available. A pod that is still starting says nothing yet. One pod out of bounds is a breach
// even while others have no value, but a comparison needs every value.
func readItems(items []abi.Item, name string, b bounds) (r reading) {
	var pods []*abi.Item
	for i := range items {
		if item := &items[i]; !item.Terminating && (item.Updated || item.Available) {
			pods = append(pods, item)
		}
	}
	// Sorting keeps the reason and the sums the same whatever the items' order.
	slices.SortFunc(pods, func(a, b *abi.Item) int { return cmp.Compare(a.Name, b.Name) })

	var updated, stable []float64
	for _, pod := range pods {
		switch signal := pod.Signals[name]; {
		case !pod.Updated && !b.compares():
		case !pod.Available:
			r.missing = cmp.Or(r.missing, pod.Name+" is not available")
		case problem(signal) != "":
			r.missing = cmp.Or(r.missing, pod.Name+": "+problem(signal))
		case !pod.Updated:
			stable = append(stable, *signal.Value)
		case b.breach(*signal.Value) != "":
			return reading{
				subject: name + " of " + pod.Name, breach: b.breach(*signal.Value),
				value: fmt.Sprintf("%g", *signal.Value),
			}
		default:
			updated = append(updated, *signal.Value)
		}
	}
	switch {
	case r.missing != "":
	case len(updated) == 0:
		r.missing = "no pod is updated"
	case len(stable) > 0:
		r.subject, r.breach = name, b.deviation(mean(updated), mean(stable))
		r.value = fmt.Sprintf("%.6g on the updated pods and %.6g on the stable ones", mean(updated), mean(stable))
	}
	return r
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

// breach says how a value is out of bounds, or returns "".
func (b bounds) breach(value float64) string {
	switch {
	case b.Max != nil && value > *b.Max:
		return fmt.Sprintf("above its max of %g", *b.Max)
	case b.Min != nil && value < *b.Min:
		return fmt.Sprintf("below its min of %g", *b.Min)
	}
	return ""
}

// deviation says how the updated pods' mean is too far from the stable pods', or returns "".
func (b bounds) deviation(updated, stable float64) string {
	// A ratio above 1 raises the limit even if the stable mean is negative.
	limit := func(ratio float64) float64 { return stable + (ratio-1)*math.Abs(stable) }
	// Rounding must not tell equal values apart, as in the means of one and of three pods at 0.1.
	margin := b.Tolerance + 1e-9*math.Abs(stable)
	switch {
	case b.MaxRatio != nil && updated > limit(*b.MaxRatio)+margin:
		return fmt.Sprintf("above its maxRatio of %g", *b.MaxRatio)
	case b.MinRatio != nil && updated < limit(*b.MinRatio)-margin:
		return fmt.Sprintf("below its minRatio of %g", *b.MinRatio)
	}
	return ""
}
