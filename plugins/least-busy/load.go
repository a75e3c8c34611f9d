package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"tack.dev/tack/abi"
)

// unknown is the load of a pod that reports none. It sorts last, and is never idle.
var unknown = math.Inf(1)

// gauge reads a pod's load from the signal or, if that is empty, from the annotation.
type gauge struct{ signal, annotation string }

func newGauge(items []abi.Item, s settings) (gauge, error) {
	signal := cmp.Or(s.Signal, defaultSignal)
	declared := slices.ContainsFunc(items, func(item abi.Item) bool {
		_, ok := item.Signals[signal]
		return ok
	})
	switch {
	case declared && s.Annotation == "":
		return gauge{signal: signal}, nil
	case s.Signal != "":
		return gauge{}, fmt.Errorf("the Plugin has no signal %.64q for each pod; "+
			"declare it there with http or by, or correct the setting signal", s.Signal)
	}
	return gauge{annotation: cmp.Or(s.Annotation, defaultAnnotation)}, nil
}

func (g gauge) read(item *abi.Item) float64 {
	if g.signal != "" {
		if value := item.Signals[g.signal].Value; value != nil {
			return *value
		}
		return unknown
	}
	text := strings.TrimSpace(item.Annotations[g.annotation])
	switch text {
	case "false":
		return 0
	case "true":
		return 1
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return unknown
	}
	return value
}

// whyUnknown says why a pod has no load.
func (g gauge) whyUnknown(item *abi.Item) string {
	if g.signal == "" {
		return item.Name + " has no number in the annotation " + g.annotation
	}
	text := "the signal " + g.signal + " has no value for " + item.Name
	if cause := item.Signals[g.signal].Error; cause != "" {
		text += " (" + cause + ")"
	}
	return text
}
