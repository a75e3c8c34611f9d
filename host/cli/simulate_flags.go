package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/internal/simulation/scenario"
)

// maxSimulatedWait bounds each duration that a flag of "tack simulate" takes.
const maxSimulatedWait = 366 * 24 * time.Hour

type simulateFlags struct {
	file                                         manifestFile
	to, start, newPods                           string
	plugins                                      moduleFiles
	nodeLabels, podLabels, signals, downs, backs []string
	podAnnotations, drains, scales               []string
	application                                  applicationFlags
	limits                                       limitFlags
	scenario                                     scenario.Scenario
}

func (o *simulateFlags) add(cmd *cobra.Command) {
	flags, s := cmd.Flags(), &o.scenario
	flags.SortFlags = false
	flags.VarP(&o.file, "filename", "f", "Manifest with one workload, or - for standard input")
	flags.StringVar(&o.to, "to", "", "Manifest to apply over it, in place of a change of image")
	flags.BoolVar(&s.KeepImage, "keep-image", false, "Start no rollout, to watch only scaling or drains")
	o.plugins = moduleFiles{}
	flags.Var(o.plugins, "plugin", "Module of a plugin that the workload lists; repeatable")
	flags.IntVar(&s.Nodes, "nodes", 0, "Number of nodes (default 9, or one for each subset)")
	flags.IntVar(&s.Zones, "zones", 3, "Number of zones, called zone-a, zone-b and so on")
	flags.StringArrayVar(&o.nodeLabels, "node-label",
		nil, "Label whose values the nodes get in turn, as `KEY=VALUE,...`")
	flags.StringArrayVar(&o.podLabels, "pod-label", nil, "Label for a pod, or for those of a node, as `NAME:KEY=VALUE`")
	flags.StringArrayVar(&o.podAnnotations, "pod-annotation", nil,
		"Annotation for a pod, or for those of a node, as `NAME:KEY=VALUE`")
	flags.StringVar(&o.newPods, "new-pods", "healthy",
		"How the new pods behave: healthy, crash, unready or break-node[@AFTER]")
	flags.DurationVar(&s.Pods.StartUp, "pod-startup", 10*time.Second, "How long a container takes to become ready")
	flags.DurationVar(&s.Pods.ShutDown, "pod-shutdown", 2*time.Second, "How long a container takes to stop")
	flags.StringArrayVar(&o.downs, "zone-down", nil, "Take a zone's nodes down, as `ZONE[@AFTER]`")
	flags.StringArrayVar(&o.backs, "zone-up", nil, "Bring a zone's nodes back, as `ZONE@AFTER`")
	flags.StringArrayVar(&o.drains, "drain", nil, "Drain a node, or the node of a pod, as `NODE[@AFTER]`")
	flags.StringArrayVar(&o.scales, "scale", nil, "Set the workload's replicas, as `COUNT[@AFTER]`")
	flags.StringArrayVar(&o.signals, "signal", nil, "A signal's number, or the word error, as `NAME=VALUE[@AFTER]`")
	o.application.add(flags, s)
	flags.StringVar(&o.start, "start-time", "2026-01-05T09:00:00Z", "When the change is made: RFC 3339, or now")
	flags.DurationVar(&s.StuckAfter, "stuck-after",
		8*24*time.Hour, "How long without any change to a pod before the rollout counts as stuck")
	o.limits.add(cmd)
}

// parse returns the scenario, except for the parts that come from files.
func (o *simulateFlags) parse() (*scenario.Scenario, error) {
	s := &o.scenario
	switch {
	case o.file == "":
		return nil, errors.New("-f is required: a manifest, or - for standard input")
	case o.file == "-" && o.to == "-":
		return nil, errors.New("only one of -f and --to can be standard input")
	case s.KeepImage && o.to != "":
		return nil, errors.New("--keep-image has no effect with --to, which changes only what its manifest says")
	case s.Nodes < 0 || s.Nodes > scenario.MaxSize:
		return nil, fmt.Errorf("--nodes is %d; it must be from 1 to %d", s.Nodes, scenario.MaxSize)
	case s.Zones < 1 || s.Zones > scenario.MaxSize:
		return nil, fmt.Errorf("--zones is %d; it must be from 1 to %d", s.Zones, scenario.MaxSize)
	}
	return s, errors.Join(
		checkWait("--pod-startup", s.Pods.StartUp, time.Second),
		checkWait("--pod-shutdown", s.Pods.ShutDown, 0),
		checkWait("--stuck-after", s.StuckAfter, time.Second),
		o.parseNewPods(), o.parseStart(), o.parseLabels(), o.parseAnnotations(), o.parseSignals(),
		o.parseDrains(), o.parseScales(), o.application.parse(s),
		o.parseOutages("--zone-down", o.downs, false), o.parseOutages("--zone-up", o.backs, true),
	)
}

func checkWait(flag string, wait, least time.Duration) error {
	if wait < least || wait > maxSimulatedWait {
		return fmt.Errorf("%s: %s is not from %s to %.0fh", flag, wait, least, maxSimulatedWait.Hours())
	}
	return nil
}

func (o *simulateFlags) parseNewPods() error {
	behavior := &o.scenario.Pods
	mode, after, err := cutAfter("--new-pods", o.newPods)
	switch {
	case mode == "break-node":
		behavior.BreaksNodeAfter = &after
		return err
	case o.newPods == "healthy", o.newPods == "crash", o.newPods == "unready":
		behavior.Crashes, behavior.Unready = o.newPods == "crash", o.newPods == "unready"
		return nil
	}
	return fmt.Errorf("--new-pods is %q; use healthy, crash, unready or break-node", o.newPods)
}

func (o *simulateFlags) parseStart() error {
	start := time.Now()
	if o.start != "now" {
		var err error
		start, err = time.Parse(time.RFC3339, o.start)
		if err != nil || start.Year() < 2000 || start.Year() > 2200 {
			return fmt.Errorf("--start-time is %q; write now, or a time from 2000 to 2200 with its zone, "+
				"such as 2026-01-05T09:00:00Z", o.start)
		}
	}
	o.scenario.Start = start.UTC().Truncate(time.Second)
	return nil
}

func (o *simulateFlags) parseLabels() error {
	s := &o.scenario
	s.NodeLabels, s.PodLabels = map[string][]string{}, map[string]labels.Set{}
	for _, text := range o.nodeLabels {
		key, values, ok := strings.Cut(text, "=")
		if s.NodeLabels[key] != nil {
			return fmt.Errorf("--node-label names %s twice; give its values together, such as pool=spot,standard", key)
		}
		s.NodeLabels[key] = strings.Split(values, ",")
		if !ok || !isLabel(key, s.NodeLabels[key]...) {
			return fmt.Errorf("--node-label is %q; write a label's key and values, such as pool=spot,standard", text)
		}
	}
	for _, text := range o.podLabels {
		name, label, _ := strings.Cut(text, ":")
		key, value, ok := strings.Cut(label, "=")
		if !ok || name == "" || !isLabel(key, value) {
			return fmt.Errorf("--pod-label is %q; write a pod or node and a label, such as db-2:role=leader", text)
		}
		s.PodLabels[name] = labels.Merge(s.PodLabels[name], labels.Set{key: value})
	}
	return nil
}

func (o *simulateFlags) parseAnnotations() error {
	s := &o.scenario
	s.PodAnnotations = map[string]labels.Set{}
	for _, text := range o.podAnnotations {
		name, annotation, _ := strings.Cut(text, ":")
		key, value, ok := strings.Cut(annotation, "=")
		if !ok || name == "" || !isLabel(strings.ToLower(key)) {
			return fmt.Errorf("--pod-annotation is %q; write a pod or node and an annotation, "+
				"such as db-2:example.com/busy=true", text)
		}
		s.PodAnnotations[name] = labels.Merge(s.PodAnnotations[name], labels.Set{key: value})
	}
	return nil
}

func isLabel(key string, values ...string) bool {
	errs := validation.IsQualifiedName(key)
	for _, value := range values {
		errs = append(errs, validation.IsValidLabelValue(value)...)
	}
	return len(errs) == 0
}

// cutAfter splits a flag's value from the @AFTER that may end it.
func cutAfter(flag, text string) (value string, after time.Duration, err error) {
	value, wait, timed := strings.Cut(text, "@")
	if !timed {
		return value, 0, nil
	}
	after, err = time.ParseDuration(wait)
	if err != nil {
		return "", 0, fmt.Errorf("%s is %q; after the @ write the time since the change, such as 10m", flag, text)
	}
	return value, after, checkWait(flag, after, 0)
}

func (o *simulateFlags) parseOutages(flag string, values []string, over bool) error {
	for _, text := range values {
		zone, after, err := cutAfter(flag, text)
		if err != nil {
			return err
		}
		if over && after == 0 {
			return fmt.Errorf("%s is %q; say when, as in %s@1h", flag, text, zone)
		}
		o.scenario.Outages = append(o.scenario.Outages, scenario.Outage{Zone: zone, After: after, Over: over})
	}
	return nil
}

func (o *simulateFlags) parseDrains() error {
	for _, text := range o.drains {
		node, after, err := cutAfter("--drain", text)
		if err != nil {
			return err
		}
		if node == "" {
			return fmt.Errorf("--drain is %q; write a node or one of its pods, such as node-2@30s", text)
		}
		o.scenario.Drains = append(o.scenario.Drains, scenario.Drain{Node: node, After: after})
	}
	return nil
}

func (o *simulateFlags) parseScales() error {
	for _, text := range o.scales {
		count, after, err := cutAfter("--scale", text)
		if err != nil {
			return err
		}
		replicas, err := strconv.ParseInt(count, 10, 32)
		if err != nil || replicas < 0 || replicas > scenario.MaxSize {
			return fmt.Errorf("--scale is %q; write a count from 0 to %d, such as 8@5m", text, scenario.MaxSize)
		}
		o.scenario.Scales = append(o.scenario.Scales, scenario.Scale{Replicas: int32(replicas), After: after})
	}
	return nil
}

func (o *simulateFlags) parseSignals() error {
	for _, text := range o.signals {
		setting, after, err := cutAfter("--signal", text)
		if err != nil {
			return err
		}
		signal, ok := parseSignal(setting, "the query fails in this simulation")
		if !ok {
			return fmt.Errorf("--signal is %q; write a name and a number or the word error, such as errors=0.02@10m",
				text)
		}
		signal.After = after
		o.scenario.Signals = append(o.scenario.Signals, signal)
	}
	return nil
}

// parseSignal parses NAME=VALUE. If the value is the word error, the signal has failure as its error.
func parseSignal(setting, failure string) (signal scenario.Signal, ok bool) {
	name, value, _ := strings.Cut(setting, "=")
	signal.Name = name
	if value == "error" {
		signal.Error = failure
		return signal, name != ""
	}
	number, err := strconv.ParseFloat(value, 64)
	signal.Value = &number
	return signal, name != "" && err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
}
