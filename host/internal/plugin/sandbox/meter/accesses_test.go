package meter

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

// anyAccesses draws loads and stores at constant distances from a few addresses. The addresses lie
// near the ends of memory, so that some sums wrap around and some accesses are just out of bounds.
func anyAccesses(t *rapid.T) wasmtest.Module {
	oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	small := func() string { return oneOf("0", "1", "4", "8", "9", "-1", "-4", "-8") }
	address := func() string {
		local := "local.get " + oneOf("1 ", "1 ", "2 ")
		return oneOf(local, local+"i32.const "+small()+oneOf(" i32.add ", " i32.sub "),
			"i32.const "+small()+" "+local+oneOf("i32.add ", "i32.add ", "i32.sub "),
			local+"i64.extend_i32_u i64.const "+oneOf(small(), "0x100000004")+" i64.add i32.wrap_i64 ",
			local+"i32.const "+small()+" i32.add local.tee "+oneOf("1 ", "2 "),
			local+"local.get 2 local.get 0 select ",
			"i32.const "+oneOf("3 ", "20 ", "65520 "))
	}
	offset := func() string { return oneOf(" 0 ", " 0 ", " 1 ", " 4 ", " 8 ") }
	load := func() string {
		return address() + oneOf("i32.load"+offset(), "i32.load8_u"+offset(), "i64.load"+offset()+"i32.wrap_i64 ")
	}
	store := func() string {
		return address() + oneOf(load(), "global.get 0 ") +
			oneOf("i32.store", "i32.store8", "i64.extend_i32_u i64.store") + offset()
	}
	var code strings.Builder
	// A trap may leave other bytes in memory when it comes earlier, so each call starts afresh.
	code.WriteString("i32.const 1 global.set 0 i32.const 0 i32.const 0 i32.const 65536 memory.fill ")
	for _, start := range []int{0, 65472} {
		fmt.Fprintf(&code, "i32.const %d i32.const 0 i32.const 64 memory.init 0 0 ", start)
	}
	for local := 1; local <= 2; local++ {
		fmt.Fprintf(&code, "local.get 0 i32.const %s i32.add local.set %d ",
			oneOf("-4", "8", "24", "65490", "65510", "65524"), local)
	}
	for range rapid.IntRange(2, 12).Draw(t, "steps") {
		sometimes := "local.get 0 i32.const " + oneOf("1", "2", "8") + " i32.and "
		code.WriteString(oneOf(load()+trace, load()+trace, store(), store(), address()+"local.set "+oneOf("1 ", "2 "),
			"global.get 0 "+sometimes+"br_if 0 drop ", "i32.const 9 "+sometimes+"i32.div_u"+trace,
			sometimes+"if "+load()+address()+"local.set 1 "+oneOf("return", "drop")+" end ",
			sometimes+"if "+store()+"else "+load()+oneOf("return", "drop")+" end ",
			"block "+sometimes+"br_if 0 "+address()+"local.set 1 "+store()+"end "))
	}
	pattern := randomBytes(1)[:64]
	return wasmtest.Module{
		Memory: []int{1}, Passive: []string{string(pattern)}, Globals: []string{"i32 i32.const 0"},
		Funcs: []wasmtest.Func{run("i32 i32", code.String()+"global.get 0")},
	}
}

func TestSharedBasesKeepResultsAndTraps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { compare(t, anyAccesses(t)) })
}

func FuzzSharedBases(f *testing.F) {
	f.Add(randomBytes(0))
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) { compare(t, anyAccesses(t)) }))
}

func TestNeighbouringAccessesShareOneCheck(t *testing.T) {
	metered, err := Rewrite(wasmtest.Module{Memory: []int{1}, Funcs: []wasmtest.Func{run("", `
		local.get 0 i32.load 0 local.get 0 i32.const 8 i32.sub i32.load 0 i32.add`)}}.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	if lastByte := []byte{opI32Load8U, 0, 11, opDrop}; bytes.Count(metered.Wasm, lastByte) != 1 {
		t.Errorf("the code does not load the last byte once: %x", metered.Wasm)
	}
}
