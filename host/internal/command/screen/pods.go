package screen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"tack.dev/tack/host/internal/util/text"
)

const (
	// rowWidth is the most marks that a row can have. With more pods, the marks
	// are drawn to scale.
	rowWidth = 16
	// minNameWidth keeps the rows aligned when groups with short names appear
	// or disappear.
	minNameWidth = 8
	barWidth     = 2*rowWidth - 1
)

// looks tell versions apart by shape as well as by colour.
var looks = []look{{"●", "○", Blue}, {"■", "□", Green}, {"▲", "△", Magenta}, {"◆", "◇", Yellow}}

type look struct {
	ready, starting string
	style           Style
}

// Pod is what a drawing shows of a pod.
type Pod struct {
	Version            string
	Ready, Terminating bool
	// Waiting is the reason why the pod is not ready, if known.
	Waiting string
}

func (p Pod) words() string {
	switch {
	case p.Terminating:
		return p.Version + " stopping"
	case p.Ready:
		return p.Version
	}
	return p.Version + " " + cmp.Or(p.Waiting, "starting")
}

// Mark returns the mark of a pod. A version keeps the look that it first had.
func (s *Screen) Mark(p Pod) string {
	if !slices.Contains(s.versions, p.Version) {
		s.versions = append(s.versions, p.Version)
	}
	switch look := looks[slices.Index(s.versions, p.Version)%len(looks)]; {
	case p.Terminating:
		return s.Paint(Red, "×")
	case p.Ready:
		return s.Paint(look.style, look.ready)
	default:
		return s.Paint(look.style, look.starting)
	}
}

// Rows draws a line for each group of pods, by name, and says the same in words,
// as in "2 v1, 1 v2 starting".
func (s *Screen) Rows(indent string, groups map[string][]Pod) []string {
	width := minNameWidth
	for name := range groups {
		width = max(width, utf8.RuneCountInString(text.Clean(name, maxLineBytes)))
	}
	var rows []string
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		counts := map[string]int{}
		for _, p := range groups[name] {
			counts[p.words()]++
		}
		var drawing strings.Builder
		shown := toScale(groups[name])
		for _, p := range shown {
			drawing.WriteString(s.Mark(p) + " ")
		}
		var summary []string
		for _, words := range slices.Sorted(maps.Keys(counts)) {
			summary = append(summary, fmt.Sprint(counts[words], " ", words))
		}
		rows = append(rows, fmt.Sprintf("%s%-*s %s%s%s", indent, width, s.Paint(Plain, name),
			drawing.String(), strings.Repeat("  ", max(rowWidth-len(shown), 0)),
			s.Paint(Dim, strings.Join(summary, ", "))))
	}
	return rows
}

// toScale returns a sample of pods that fits in a row. Pods that look the same
// form a class, and every class gets at least one mark, so that one crash among
// thousands of pods is visible.
func toScale(pods []Pod) []Pod {
	if len(pods) <= rowWidth {
		return pods
	}
	counts := map[Pod]int{}
	for _, p := range pods {
		counts[p]++
	}
	classes := slices.SortedFunc(maps.Keys(counts), func(a, b Pod) int { return cmp.Compare(a.words(), b.words()) })
	marks := map[Pod]int{}
	for _, class := range classes {
		marks[class] = 1
	}
	// Each remaining mark goes to the class with the most pods per mark.
	for range rowWidth - len(classes) {
		marks[slices.MaxFunc(classes,
			func(a, b Pod) int { return cmp.Compare(counts[a]*marks[b], counts[b]*marks[a]) })]++
	}
	var shown []Pod
	for _, class := range classes {
		shown = append(shown, slices.Repeat([]Pod{class}, marks[class])...)
	}
	return shown
}

// Bar draws a progress bar, which is full only when done reaches total.
func (s *Screen) Bar(done, total int) string {
	filled := barWidth
	if done < total {
		filled = max(done, 0) * barWidth / total
	}
	return s.Paint(Green, strings.Repeat("█", filled)) + s.Paint(Dim, strings.Repeat("░", barWidth-filled))
}
