package meter

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

// A program draws code that is valid and ends. Every function takes an i32,
// has two more locals, and returns an i32.
type program struct {
	// choices has a byte for each choice. Once it runs out, the simplest is made.
	choices []byte
	// callees is how many functions come before this one, which calls only those.
	callees int
}

// trace folds the value on the stack into global 0, so that a step taken twice,
// left out or out of order changes the result.
const trace = " global.get 0 i32.const 31 i32.mul i32.add global.set 0 "

// mayRepeat is true for the first 200 times in a run, which global 1 counts.
const mayRepeat = " global.get 1 i32.const 1 i32.add global.set 1 global.get 1 i32.const 200 i32.lt_u "

func (p *program) below(n int) int {
	if len(p.choices) == 0 {
		return 0
	}
	choice := int(p.choices[0]) % n
	p.choices = p.choices[1:]
	return choice
}

func (p *program) oneOf(choices ...string) string { return choices[p.below(len(choices))] }

// value leaves an i32 on the stack.
func (p *program) value(depth int) string {
	if depth == 0 {
		return p.oneOf("local.get 0 ", "local.get 1 ", "local.get 2 ", "global.get 0 ",
			fmt.Sprint("i32.const ", p.below(256)-100, " "))
	}
	switch choice := p.below(6); {
	case choice == 0:
		return p.value(depth-1) + p.value(depth-1) + p.oneOf("i32.add ", "i32.sub ", "i32.mul ", "i32.lt_u ")
	case choice == 1:
		return p.masked(0xff, depth-1) + "i32.load 1 "
	case choice == 2:
		return p.masked(1, depth-1) + "if: i32 " + p.value(depth-1) + "else " + p.value(depth-1) + "end "
	case choice == 3 && p.callees > 0:
		return fmt.Sprint(p.value(depth-1), "call $f", p.below(p.callees), " ")
	case choice == 4 && p.callees > 0:
		return fmt.Sprint(p.value(depth-1), "i32.const ", p.below(p.callees), " call_indirect 0 0 ")
	}
	return p.value(0)
}

func (p *program) masked(mask, depth int) string {
	return fmt.Sprint(p.value(depth), "i32.const ", mask, " i32.and ")
}

// steps leaves nothing on the stack. Exits holds the labels, counted from the
// innermost, that lead forward; depth is also the label of the function itself.
func (p *program) steps(depth int, exits []int) string {
	var code strings.Builder
	for range 1 + p.below(4) {
		code.WriteString(p.step(depth, exits) + p.value(1) + trace)
	}
	return code.String()
}

func (p *program) step(depth int, exits []int) string {
	inside := func(forward bool) string {
		var inner []int
		if forward {
			inner = []int{0}
		}
		for _, label := range exits {
			inner = append(inner, label+1)
		}
		return p.steps(depth+1, inner)
	}
	exit := func() int { return exits[p.below(len(exits))] }
	switch choice, nests := p.below(11), depth < 3; {
	case choice == 0:
		return fmt.Sprint(p.value(2), "local.set ", p.below(3), " ")
	case choice == 1:
		return p.masked(0xff, 0) + p.value(1) + "i32.store 0 "
	case choice == 2:
		return p.masked(0xff, 0) + p.masked(0xff, 0) + p.masked(0x1fff, 1) + p.oneOf("memory.fill ", "memory.copy ")
	case choice == 3:
		return p.value(1) + p.masked(1, 0) + fmt.Sprint("br_if ", depth, " drop ")
	case choice == 4:
		return p.masked(1, 0) + "if " + p.value(1) + "return end "
	case (choice == 5 || choice == 10) && nests:
		return "block " + inside(true) + "end "
	case choice == 6 && nests:
		return "loop " + inside(false) + mayRepeat + p.masked(3, 0) + "i32.mul br_if 0 end "
	case choice == 7 && nests:
		return p.masked(1, 1) + "if " + inside(true) + "else " + inside(true) + "end "
	case choice == 8 && len(exits) > 0:
		return fmt.Sprint(p.masked(1, 1), "br_if ", exit(), " ")
	case choice == 9 && len(exits) > 0:
		return fmt.Sprint(p.masked(3, 1), "br_table 2 ", exit(), exit(), exit(), " ")
	}
	return p.value(2) + trace
}

func anyProgram(choices []byte) wasmtest.Module {
	module := wasmtest.Module{
		Types: []string{"i32 -> i32"}, Imports: []string{"test triple i32 -> i32"}, Tables: []int{4},
		Globals: []string{"i32 i32.const 1", "i32 i32.const 0"}, Memory: []int{1}, Data: "0123456789abcdef",
	}
	p, table := &program{choices: choices}, ""
	for ; p.callees < 3; p.callees++ {
		name := fmt.Sprint("f", p.callees)
		module.Funcs = append(module.Funcs, wasmtest.Func{Name: name, Type: "i32 -> i32",
			Locals: "i32 i32", Code: p.oneOf("", padding) + p.steps(0, nil) + p.value(1)})
		table += " $" + name
	}
	module.Elements = []string{"0 i32.const 0 end 3" + table}
	module.Funcs = append(module.Funcs, run("", "i32.const 0 global.set 1 "+
		"local.get 0 call $triple call $f2"+trace+"local.get 0 call $f1"+trace+"local.get 0 call $f0"+
		trace+"global.get 0"))
	return module
}

// FuzzRewriteKeepsResults lets the fuzzer write the programs. FuzzRewrite cannot
// run its modules, as most would not compile and some would never end.
func FuzzRewriteKeepsResults(f *testing.F) {
	for seed := range byte(100) {
		f.Add(randomBytes(seed))
	}
	f.Fuzz(func(t *testing.T, choices []byte) { compare(t, anyProgram(choices)) })
}

func FuzzShortenedJumps(f *testing.F) {
	f.Add(randomBytes(0))
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) { compare(t, anySwitchLoop(t)) }))
}

func randomBytes(seed byte) []byte {
	data := make([]byte, 2<<10)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}
