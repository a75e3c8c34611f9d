// Least-busy is a Tack plugin that removes and updates the pods with the least work first. It reads a pod's load
// from a signal or an annotation, and can wait a bounded time for a pod to become idle.
package main

import (
	"errors"
	"fmt"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// Where the load is read if the settings do not say.
const (
	defaultSignal     = "busy"
	defaultAnnotation = "apps.tack.dev/busy"
)

type settings struct {
	// Signal names the signal for each pod that gives its load.
	Signal string `json:"signal"`
	// Annotation is the key of the pod annotation that gives its load.
	Annotation string `json:"annotation"`
	// Idle is the highest load at which a pod is idle.
	Idle float64 `json:"idle"`
	// MaxWait is how long to wait for an idle pod before a busy one goes. The default is not to wait.
	MaxWait sdk.Duration `json:"maxWait"`
}

var plugin = sdk.Plugin[settings]{
	Name:               "least-busy",
	Version:            "1.0.0",
	Purposes:           []abi.Purpose{abi.PurposeUpdate, abi.PurposeRemove},
	Labels:             []string{labelState},
	NodeLabels:         sdk.None,
	Annotations:        []string{defaultAnnotation},
	AnnotationSettings: []string{"annotation"},
	Validate:           validate,
	Select:             choose,
}

func init() { sdk.Register(plugin) }

func main() {}

func validate(s settings) error {
	switch {
	case s.Signal != "" && s.Annotation != "":
		return errors.New("signal and annotation both say where to read the load; remove one of them")
	case strings.ContainsAny(s.Annotation, "=: "):
		return fmt.Errorf("annotation is %.64q; give only the key, as in {annotation: example.com/jobs}", s.Annotation)
	}
	return nil
}
