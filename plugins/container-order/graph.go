package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// graph maps a container to those that come directly after it.
type graph map[string][]string

// add reads rules that are separated by commas, semicolons or lines, and refuses
// them if they close a cycle.
func (g graph) add(rules string) error {
	for rule := range strings.FieldsFuncSeq(rules, func(r rune) bool { return r == ',' || r == ';' || r == '\n' }) {
		words := strings.Fields(rule)
		readable := len(words) == 0 || len(words) >= 3 && len(words)%2 == 1
		for i := 1; readable && i < len(words); i += 2 {
			readable = words[i] == "before"
			g[words[i-1]] = append(g[words[i-1]], words[i+1])
		}
		if !readable {
			return fmt.Errorf(`cannot read %.100q; write a rule like "proxy before app"`, strings.TrimSpace(rule))
		}
	}
	if cycle := g.cycle(); cycle != nil {
		return fmt.Errorf("%s is a cycle; remove one of those rules", strings.Join(cycle, " before "))
	}
	return nil
}

// cycle returns a path that ends where it starts, or nil.
func (g graph) cycle() []string {
	var path []string
	entered, left := map[string]bool{}, map[string]bool{}
	var loops func(name string) bool
	loops = func(name string) bool {
		if left[name] {
			return false
		}
		path = append(path, name)
		if entered[name] {
			path = path[slices.Index(path, name):]
			return true
		}
		entered[name] = true
		if slices.ContainsFunc(g[name], loops) {
			return true
		}
		path, left[name] = path[:len(path)-1], true
		return false
	}
	if slices.ContainsFunc(slices.Sorted(maps.Keys(g)), loops) {
		return path
	}
	return nil
}

// after finds every container that comes after one of the given containers, directly or not. It
// maps each to the first of the given containers that it comes after.
func (g graph) after(containers []string) map[string]string {
	found := map[string]string{}
	for _, origin := range containers {
		for queue := slices.Clone(g[origin]); len(queue) > 0; queue = queue[1:] {
			if name := queue[0]; found[name] == "" {
				found[name] = origin
				queue = append(queue, g[name]...)
			}
		}
	}
	return found
}
