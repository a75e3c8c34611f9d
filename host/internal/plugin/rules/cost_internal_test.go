package rules

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"

	"tack.dev/tack/abi"
)

// grammar has the forms of each type: Bool, Int, String, Member and List. The first two do not recur.
var grammar = map[string][]string{
	"B": {
		"item.ready", "x.ready", "(<B> && <B>)", "(<B> || <B>)", "(<S> == <S>)", "(<I> < <I>)", "(<M> in <L>)",
		"<L>.exists(x, <B>)", "<L>.all(item, <B>)", "<L>.exists_one(x, <B>)", "(<S> in <M>.labels)",
		"has(<M>.labels.a)", "<S>.matches('^a')", "<S>.contains(<S>)", "(<L> == <L>)", "(<S> in ['a', <S>])",
		"(<M>.?node == <M>.?name)",
	},
	"I": {
		"1", "x.ordinal", "size(<L>)", "size(<S>)", "(<I> - <I>)", "<M>.created.getHours('Asia/Tokyo')", "<M>.ordinal",
	},
	"S": {
		"'a'", "item.name", "<M>.name", "(<S> + <S>)", "(<B> ? <S> : <S>)", "<M>.labels[<S>]", "string(<I>)",
		"<M>.labels[?<S>].orValue(<S>)", "<L>.map(x, <S>)[0]", "<L>[?<I>].name.orValue('none')",
	},
	"M": {"item", "x", ".item", "<L>[0]", "(<B> ? <M> : <M>)"},
	"L": {"items", "[x, item]", "<L>.filter(x, <B>)", "(<L> + <L>)", "(<B> ? <L> : <L>)", "<L>.map(item, <M>)"},
}

var placeholder = regexp.MustCompile(`<[A-Z]>`)

func generate(rng *rand.Rand, sort string, depth int) string {
	forms := grammar[sort]
	if depth == 0 {
		forms = forms[:2]
	}
	return placeholder.ReplaceAllStringFunc(forms[rng.IntN(len(forms))], func(inner string) string {
		return generate(rng, strings.Trim(inner, "<>"), depth-1)
	})
}

func TestMeteringChangesNoResult(t *testing.T) {
	envs, err := environments()
	if err != nil {
		t.Fatal(err)
	}
	env, rng := envs[abi.HookSelect], rand.New(rand.NewPCG(1, 2))
	req := &abi.SelectRequest{Items: []abi.Item{
		{Name: "a", Ready: true, Labels: map[string]string{"a": "b"}},
		{Name: "b", Node: "b", Ordinal: 1},
		{Name: "ab", Ordinal: 2, Ready: true, Labels: map[string]string{"b": "a", "ab": "a"}},
	}}
	rule := setting{name: "orderBy", hook: abi.HookSelect, results: []*types.Type{types.IntType}}
	const tries = 300
	compared := 0
	for range tries {
		source := "size(items.filter(x, " + generate(rng, "B", 3) + "))"
		x, err := compile(rule, source, newKeys())
		if err != nil && strings.Contains(err.Error(), "at most") {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		tree, _ := env.Compile(source)
		plain, err := env.Program(tree)
		if err != nil {
			t.Fatal(err)
		}
		compared++
		e := newEvaluation(req, func(int64) error { return nil })
		for i := range req.Items {
			got, gotErr := x.eval(e, &req.Items[i])
			want, _, wantErr := plain.Eval(e)
			if (gotErr == nil) != (wantErr == nil) || gotErr == nil && got != want {
				t.Fatalf("%s gives %v, %v for item %d; CEL alone gives %v, %v", source, got, gotErr, i, want, wantErr)
			}
		}
	}
	if compared < tries*9/10 {
		t.Errorf("only %d of %d expressions are within the limits", compared, tries)
	}
}
