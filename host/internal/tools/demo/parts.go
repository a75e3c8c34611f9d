package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// scene is one thing to show. It starts from what the earlier scenes of its part left.
type scene struct {
	title string
	play  func(context.Context, *stage) error
}

// parts has the scenes of each kind of workload, in the order in which they play. A part needs no other.
var parts = []struct {
	name   string
	scenes func() []scene
}{
	{"rg", groupScenes},
	{"ud", unitedDeploymentScenes},
	{"asts", statefulSetScenes},
	{"eds", daemonScenes},
	{"ds", networkScenes},
}

// pick returns the scenes of the named parts, or all scenes if none is named.
func pick(names []string) (scenes []scene, _ error) {
	var known []string
	for _, part := range parts {
		known = append(known, part.name)
		if len(names) == 0 || slices.Contains(names, part.name) {
			scenes = append(scenes, part.scenes()...)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("the demo has no part %q; give SCENES some of: %s", name, strings.Join(known, ","))
		}
	}
	return scenes, nil
}
