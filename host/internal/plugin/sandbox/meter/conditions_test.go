package meter

import (
	"bytes"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

// The first few callees, as many as unwinders says, never return 0. The rest sometimes do.
var callees = []wasmtest.Func{
	{Name: "unwinds", Code: "local.get 0 if i32.const 2 return end i32.const 1"},
	{Name: "passes", Code: "local.get 0 call $unwinds global.get 0 local.set 0 return"},
	{Name: "traps", Code: "unreachable"},

	{Name: "returns", Code: "local.get 0 i32.const 1 i32.and if i32.const 0 return end i32.const 1"},
	{Name: "relays", Code: "local.get 0 call $returns return"},
	{Name: "branches", Code: "local.get 0 i32.const 1 i32.and if i32.const 0 br 1 end i32.const 1"},
	{Name: "branchesIf", Code: "i32.const 0 local.get 0 i32.const 1 i32.and br_if 0 drop i32.const 1"},
	{Name: "switches", Code: "block: i32 i32.const 0 local.get 0 br_table 2 0 1 0 end drop i32.const 1"},
	{Name: "chooses", Code: "local.get 0 i32.const 1 i32.and if: i32 i32.const 0 else i32.const 1 end"},
	{Name: "buries", Code: "local.get 0 i32.const 1 local.set 0"},
	{Name: "recurses", Code: "local.get 0 i32.eqz if i32.const 0 return end i32.const 0 call $recurses"},
}

const unwinders = 3

// calling returns a module whose run has the given code, and a spare local.
func calling(code string) wasmtest.Module {
	module := wasmtest.Module{Globals: []string{"i32 i32.const 1"}}
	for _, f := range callees {
		f.Type = "i32 -> i32"
		module.Funcs = append(module.Funcs, f)
	}
	module.Funcs = append(module.Funcs, run("i32", code))
	return module
}

func TestOnlyBranchesAfterUnwindersAreSettled(t *testing.T) {
	for i, callee := range callees {
		t.Run(callee.Name, func(t *testing.T) {
			module := calling("i32.const 7 local.get 0 call $" + callee.Name +
				" global.get 0 local.set 1 br_if 0 drop i32.const 8")
			compare(t, module)
			metered, err := Rewrite(module.Bytes())
			if err != nil {
				t.Fatal(err)
			}
			if settled := bytes.Contains(metered.Wasm, []byte{opDrop, opBr, 0}); settled != (i < unwinders) {
				t.Errorf("settled is %t", settled)
			}
		})
	}
}

func TestEveryComparisonKeepsItsMeaning(t *testing.T) {
	// The arguments run from 0 to 11, so these lie on both sides of 0 and of 2.
	const narrow, wide = "local.get 0 i32.const 5 i32.sub ", "local.get 0 i64.extend_i32_u i64.const -5 i64.add "
	conditions := []string{narrow, narrow + "i32.eqz ", wide + "#50 ", wide + "i32.wrap_i64 "}
	for i := range 10 {
		conditions = append(conditions,
			fmt.Sprintf("%s i32.const 2 #%x ", narrow, opI32Eq+i), fmt.Sprintf("%s i64.const 2 #%x ", wide, opI64Eq+i))
	}
	steps := rapid.SliceOfN(rapid.SampledFrom(
		[]string{"i32.eqz ", "i64.extend_i32_u #50 ", "i64.extend_i32_u i32.wrap_i64 ", "nop "}), 0, 3)
	arms := rapid.SampledFrom([]string{
		"if i32.const 3" + trace + "end ",
		"if i32.const 3" + trace + "else i32.const 0 call $unwinds br_if 1 end ",
		"if i32.const 0 call $unwinds br_if 1 else i32.const 3" + trace + "end ",
		"if i32.const 3" + trace + "i32.const 0 call $passes br_if 1 end ",
		"if i32.const 3" + trace + "local.get 0 call $returns br_if 1 end ",
		"if: i32 i32.const 3 else i32.const 4 end" + trace,
	})
	rapid.Check(t, func(t *rapid.T) {
		var code bytes.Buffer
		for _, condition := range conditions {
			code.WriteString("block " + condition)
			for _, step := range steps.Draw(t, "steps") {
				code.WriteString(step)
			}
			code.WriteString(arms.Draw(t, "arms") + "i32.const 5" + trace + "end ")
		}
		compare(t, calling(code.String()+"global.get 0"))
	})
}
