package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"tack.dev/tack/host/internal/simulation/scenario"
)

// podSignalFailure is the error of a pod's signal whose value is the word error.
const podSignalFailure = "the pod does not answer in this simulation"

// applicationFlags are the flags of "tack simulate" that script the application in the pods.
type applicationFlags struct {
	podSignals, actions, undos, actionEffects, undoEffects []string
}

func (o *applicationFlags) add(flags *pflag.FlagSet, s *scenario.Scenario) {
	flags.StringArrayVar(&o.podSignals, "pod-signal", nil,
		"A signal of all pods, or of a pod, a node's pods or the updated ones, as `[POD:]NAME=VALUE[@AFTER]`")
	flags.StringArrayVar(&o.actions, "action", nil,
		"How an action ends: succeed, fail, hang or unseen, as `NAME=RESULT[@AFTER]`")
	flags.StringArrayVar(&o.actionEffects, "action-effect", nil,
		"Signals that an action sets on its pod or its peer, as `NAME:pod.SIGNAL=VALUE,peer.SIGNAL=VALUE`")
	flags.StringArrayVar(&o.undos, "undo", nil, "How an action's undo ends, as `NAME=RESULT[@AFTER]`")
	flags.StringArrayVar(&o.undoEffects, "undo-effect", nil,
		"Signals that an action's undo sets, as `NAME:pod.SIGNAL=VALUE,...`")
	flags.DurationVar(&s.ActionTime, "action-time", time.Second, "How long an action or an undo takes")
}

func (o *applicationFlags) parse(s *scenario.Scenario) error {
	return errors.Join(
		checkWait("--action-time", s.ActionTime, 0), parsePodSignals(s, o.podSignals),
		parseResults(s, o.actions, false), parseResults(s, o.undos, true),
		parseEffects(s, o.actionEffects, false), parseEffects(s, o.undoEffects, true),
	)
}

func parsePodSignals(s *scenario.Scenario, values []string) error {
	for _, text := range values {
		setting, after, err := cutAfter("--pod-signal", text)
		if err != nil {
			return err
		}
		pods, rest, named := strings.Cut(setting, ":")
		if !named {
			pods, rest = "", setting
		}
		signal, ok := parseSignal(rest, podSignalFailure)
		if !ok || (named && pods == "") {
			return fmt.Errorf("--pod-signal is %q; write a name and a number or the word error, "+
				"such as caughtUp=1 for all pods or db-1:caughtUp=0@30s for one", text)
		}
		signal.After = after
		s.PodSignals = append(s.PodSignals, scenario.PodSignal{Pods: pods, Signal: signal})
	}
	return nil
}

func parseResults(s *scenario.Scenario, values []string, undo bool) error {
	known := []scenario.Result{scenario.Succeed, scenario.Fail, scenario.Hang, scenario.Unseen}
	for _, text := range values {
		id := scenario.ActionID{Undo: undo}
		setting, after, err := cutAfter(id.Flag(), text)
		if err != nil {
			return err
		}
		name, word, _ := strings.Cut(setting, "=")
		id.Name = name
		result := scenario.Result(word)
		if name == "" || !slices.Contains(known, result) {
			return fmt.Errorf("%s is %q; write an action's name and succeed, fail, hang or unseen, "+
				"such as switchover=fail", id.Flag(), text)
		}
		s.Results = append(s.Results, scenario.ActionScript{ActionID: id, After: after, Result: result})
	}
	return nil
}

func parseEffects(s *scenario.Scenario, values []string, undo bool) error {
	for _, text := range values {
		name, settings, _ := strings.Cut(text, ":")
		id := scenario.ActionID{Name: name, Undo: undo}
		for setting := range strings.SplitSeq(settings, ",") {
			target, rest, _ := strings.Cut(setting, ".")
			signal, ok := parseSignal(rest, podSignalFailure)
			if !ok || name == "" || (target != "pod" && target != "peer") {
				return fmt.Errorf("%s-effect is %q; write an action's name and the signals that it sets, "+
					"such as switchover:pod.leader=0,peer.leader=1", id.Flag(), text)
			}
			s.Effects = append(s.Effects, scenario.Effect{ActionID: id, OnPeer: target == "peer", Signal: signal})
		}
	}
	return nil
}
