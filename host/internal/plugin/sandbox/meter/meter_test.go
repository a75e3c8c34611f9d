package meter

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"pgregory.net/rapid"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
)

// run returns the function that the modules in these tests export.
func run(locals, code string) wasmtest.Func {
	return wasmtest.Func{Name: "run", Type: "i32 -> i32", Locals: locals, Code: code}
}

var (
	double = wasmtest.Func{Name: "double", Type: "i32 -> i32", Code: "local.get 0 local.get 0 i32.add"}
	square = wasmtest.Func{Name: "square", Type: "i32 -> i32", Code: "local.get 0 local.get 0 i32.mul"}
	// padding makes a function long enough to be checked as it returns.
	padding = strings.Repeat("nop ", tailFuel)
)

// sound modules must give the same results when rewritten.
var sound = map[string]wasmtest.Module{
	"SIMD, with operands that look like control flow": {
		Memory: []int{1}, Data: "0123456789abcdefghijklmnopqrstuv",
		Funcs: []wasmtest.Func{run("v128", `
			i32.const 3 local.get 0 i32x4.splat v128.const #03400b0c0003400b0f10001000020b0b i32x4.mul
			i32.const 0 v128.load 3 i8x16.shuffle #03100b0c0211040500010f1f0e0d0203 v128.load8_lane 3 11
			i32.const 8 v128.load64_zero 11 i32x4.add local.set 1
			i32.const 0 local.get 1 v128.store32_lane 3 3
			i32.const 0 i32.load 3 local.get 1 i32x4.extract_lane 2 i32.add`)},
	},
	"bulk memory and passive data": {
		Memory: []int{1}, Passive: []string{"passive segment"},
		Funcs: []wasmtest.Func{run("", `
			i32.const 0 local.get 0 i32.const 5000 memory.fill
			i32.const 2 i32.const 1 local.get 0 memory.init 0 0
			i32.const 1 i32.const 0 local.get 0 memory.copy
			i32.const 4 i32.const 5 i32.const 2 memory.copy
			i32.const 0 i32.load 2 local.get 0 memory.grow i32.add memory.size i32.add`)},
	},
	"tables, references and every form of element segment": {
		Types: []string{"i32 -> i32"}, Tables: []int{8, 8}, Imports: []string{"test triple i32 -> i32"},
		Globals: []string{"funcref ref.func $square"},
		Elements: []string{
			"0 i32.const 0 end 2 $double $triple", "1 0 1 $square", "2 1 i32.const 0 end 0 1 $double", "3 0 1 $double",
			"4 i32.const 2 end 1 ref.func $square end", "5 funcref 2 ref.null end ref.func $double end",
			"6 1 i32.const 1 end funcref 1 ref.func $square end", "7 funcref 1 ref.func $triple end",
		},
		Funcs: []wasmtest.Func{double, square, run("", `
			i32.const 3 i32.const 0 i32.const 1 table.init 1 0
			i32.const 4 i32.const 1 i32.const 1 table.init 5 0
			i32.const 5 i32.const 0 i32.const 2 table.copy 0 1
			i32.const 7 global.get 0 table.set 0
			ref.func $triple local.get 0 table.grow 0 drop
			i32.const 9 ref.func $double local.get 0 i32.const 7 i32.eq i32.const 0 i32.and table.fill 0
			table.size 0 local.get 0 call_indirect 0 0`)},
	},
	"multiple values through blocks, loops and every kind of exit": {
		Types: []string{"i32 i32 -> i32 i32"},
		Funcs: []wasmtest.Func{double, {Name: "pair", Type: "i32 -> i32 i32", Code: padding + `
			local.get 0 call $double i32.const 1 local.get 0 i32.const 1 i32.eq br_if 0
			block: 0 local.get 0 i32.const 2 i32.eq if i32.const 7 i32.const 9 return end
				local.get 0 br_table 4 0 0 0 1 0
			end i32.const 100 i32.add`,
		}, run("", `
			local.get 0 call $pair
			loop: 0 i32.const 3 i32.mul local.get 0 i32.const 1 i32.sub local.tee 0 i32.const 99 i32.lt_u br_if 0 end
			i32.sub`)},
	},
	"sign extension, saturation and typed select": {
		Funcs: []wasmtest.Func{run("", `
			local.get 0 i32.const 77 i32.mul i32.extend8_s
			f32.const #0b03807f i32.trunc_sat_f32_s f64.const #03400b0c0003f07f i64.trunc_sat_f64_u i32.wrap_i64
			local.get 0 select: i32 i32.add i64.const -9223372036854775808 i32.wrap_i64 i32.add`)},
	},
	"a start function and recursion": {
		Start: "start", Globals: []string{"i32 i32.const 0"},
		Funcs: []wasmtest.Func{{Name: "start", Code: "i32.const 41 global.set 0"}, run("", `
			local.get 0 if: i32 local.get 0 i32.const 1 i32.sub call $run local.get 0 i32.add else global.get 0 end`)},
	},
	"segments that code names, which must not be joined": {
		Memory: []int{1}, Passive: []string{"one", "two"}, Data: "three",
		Funcs: []wasmtest.Func{run("", `
			i32.const 1 i32.const 0 local.get 0 memory.init 1 0 data.drop 2 i32.const 0 i32.load 0`)},
	},
	"traps": {
		Memory: []int{1},
		Funcs: []wasmtest.Func{run("", `
			i32.const 0 i32.const 0 local.get 0 i32.const -20000 i32.mul i32.const 0x1ffff i32.and memory.fill
			i32.const 1 local.get 0 i32.div_u`)},
	},
}

// outcomes runs a module's run with 0 to 11 and returns each result or trap, and
// how often it refuelled. It gets no fuel, so every check takes its slow path.
func outcomes(t rapid.TB, wasm []byte) (results []string, refuels int) {
	t.Helper()
	ctx := context.Background()
	runtime := wazero.NewRuntime(ctx)
	defer func() { _ = runtime.Close(ctx) }()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	refuel := func() int32 {
		if refuels++; refuels > 1<<20 {
			panic("the rewritten module does not end")
		}
		return 0
	}
	_, err := runtime.NewHostModuleBuilder(HostModule).
		NewFunctionBuilder().WithFunc(refuel).Export(Refuel).
		NewFunctionBuilder().WithFunc(func(n int32) int32 { return n }).Export(GrowTable).Instantiate(ctx)
	check(err)
	_, err = runtime.NewHostModuleBuilder("test").
		NewFunctionBuilder().WithFunc(func(n int32) int32 { return 3 * n }).Export("triple").Instantiate(ctx)
	check(err)
	module, err := runtime.Instantiate(ctx, wasm)
	check(err)
	if start := module.ExportedFunction(Start); start != nil {
		_, err := start.Call(ctx)
		check(err)
	}
	for arg := range uint64(12) {
		if values, err := module.ExportedFunction("run").Call(ctx, arg); err != nil {
			trap, _, _ := strings.Cut(err.Error(), "\n")
			results = append(results, trap)
		} else {
			results = append(results, fmt.Sprint(api.DecodeI32(values[0])))
		}
	}
	return results, refuels
}

// compare checks that rewriting keeps a module's results.
func compare(t rapid.TB, module wasmtest.Module) (results []string, refuels int) {
	t.Helper()
	metered, err := Rewrite(module.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	want, _ := outcomes(t, module.Bytes())
	got, refuels := outcomes(t, metered.Wasm)
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	return got, refuels
}

func TestRewriteKeepsResults(t *testing.T) {
	for name, module := range sound {
		t.Run(name, func(t *testing.T) {
			results, _ := compare(t, module)
			slices.Sort(results)
			if len(slices.Compact(results)) < 3 {
				t.Errorf("the module shows too little: its results are %q", results)
			}
		})
	}
}

// switchLoop lays out cases as the Go compiler does. Local 0 selects the case,
// local 1 records the path taken and local 2 counts the steps, up to 40.
func switchLoop(table []int, jump func(loopLabel int) string) wasmtest.Module {
	cases := slices.Max(table) + 1
	var code strings.Builder
	fmt.Fprint(&code, "block loop ", strings.Repeat("block ", cases),
		"local.get 0 br_table ", len(table)-1, " ", strings.Trim(fmt.Sprint(table), "[]"))
	for i := range cases {
		loop := cases - 1 - i
		fmt.Fprintf(&code, ` end local.get 1 i32.const 31 i32.mul local.get 0 i32.add i32.const %d i32.add local.set 1
			local.get 2 i32.const 1 i32.add local.tee 2 i32.const 40 i32.eq br_if %d %s`, i, loop+1, jump(loop))
	}
	return wasmtest.Module{Funcs: []wasmtest.Func{run("i32 i32 i32", code.String()+" end end local.get 1")}}
}

func anySwitchLoop(t *rapid.T) wasmtest.Module {
	table := rapid.SliceOfN(rapid.IntRange(0, 6), 1, 12).Draw(t, "table")
	return switchLoop(table, func(loop int) string {
		set := fmt.Sprintf("i32.const %d local.set %d ",
			rapid.IntRange(-1, 12).Draw(t, "target"), rapid.SampledFrom([]int{0, 0, 0, 3}).Draw(t, "local"))
		return rapid.SampledFrom([]string{
			"",
			fmt.Sprint(set, "br ", loop),
			fmt.Sprint("local.get 1 i32.const 2 i32.and if ", set, "br ", loop+1, " end"),
			fmt.Sprint("block block ", set, "br ", loop+2, " end unreachable end unreachable"),
		}).Draw(t, "jump")
	})
}

func TestShortenedJumpsTakeTheSamePath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { compare(t, anySwitchLoop(t)) })
}

func TestForwardJumpsCostNoCheck(t *testing.T) {
	next := 0
	_, refuels := compare(t, switchLoop([]int{0, 1, 2, 3, 4, 5}, func(loop int) string {
		if next++; loop == 0 {
			return ""
		}
		return fmt.Sprintf("i32.const %d local.set 0 br %d", next, loop)
	}))
	if refuels != 12 {
		t.Errorf("12 calls passed %d checks, want one each", refuels)
	}
}

func body(code string) []byte {
	return wasmtest.Module{Memory: []int{1}, Globals: []string{"i32 i32.const 0"},
		Funcs: []wasmtest.Func{{Name: "f", Code: code}}}.Bytes()
}

func file(sections string) []byte { return []byte(header + sections) }

var refused = map[string]struct {
	wasm []byte
	want string
}{
	"an empty file":       {nil, "not a WebAssembly module"},
	"a web page":          {[]byte("<html>404</html>"), "not a WebAssembly module"},
	"a component":         {[]byte("\x00asm\x0d\x00\x01\x00"), "component"},
	"a cut-off download":  {body("nop nop")[:40], "damaged"},
	"a false type count":  {file("\x01\x05\xff\xff\xff\xff\x0f"), "promises 4294967295 types"},
	"a false data length": {file("\x0b\x07\x01\x01\xff\xff\xff\xff\x07"), "promises 2147483647 bytes"},
	"a false label count": {body("br_table 2000000000"), "promises 2000000000 labels"},
	"a billion locals": {
		file("\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x0a\x0a\x01\x08\x01\xff\xff\xff\xff\x0f\x7f\x0b"),
		"locals in one function",
	},
	"a missing body":       {file("\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00"), "declares 1 functions but holds 0"},
	"missing data":         {file("\x0c\x01\x01"), "declares 1 data segments but holds 0"},
	"a repeated section":   {file("\x01\x01\x00\x01\x01\x00"), "repeated"},
	"code after the end":   {body("end loop br 0"), "follow the end of a function"},
	"an imported memory":   {file("\x02\x08\x01\x01e\x01m\x02\x00\x01"), "must define its own memory"},
	"a shared memory":      {file("\x05\x04\x01\x03\x01\x01"), "shared"},
	"a tail call":          {body("#1200"), "tail calls"},
	"an atomic wait":       {body("#fe010200"), "threads"},
	"a padded opcode":      {body("#fd80000000"), "unknown instruction"},
	"the meter's global":   {body("i32.const 9 global.set 1"), "global 1 does not exist"},
	"the meter's function": {body("call 1"), "function 1 does not exist"},
	"the meter's local":    {body("local.get 0 drop"), "local 0 does not exist"},
	"the meter's label":    {body("br 1"), "label 1 does not exist"},
	"the meter's export":   {wasmtest.Module{Funcs: []wasmtest.Func{{Name: Start}}}.Bytes(), "reserved"},
}

func TestRewriteRefuses(t *testing.T) {
	for name, tc := range refused {
		t.Run(name, func(t *testing.T) {
			if _, err := Rewrite(tc.wasm); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want an error that says %q", err, tc.want)
			}
		})
	}
}

func TestRewriteIgnoresCustomSections(t *testing.T) {
	plain, err := Rewrite(body("nop"))
	if err != nil {
		t.Fatal(err)
	}
	// This name section promises four billion names.
	named, err := Rewrite(append(body("nop"), "\x00\x0c\x04name\x01\x05\xff\xff\xff\xff\x0f"...))
	if err != nil || !bytes.Equal(named.Wasm, plain.Wasm) {
		t.Errorf("a custom section changed the result (error %v)", err)
	}
}

// FuzzRewrite checks that no input crashes the reader or swells, that wazero can
// safely read whatever it lets through, and that a valid module stays valid.
func FuzzRewrite(f *testing.F) {
	for _, module := range sound {
		f.Add(module.Bytes())
	}
	for _, tc := range refused {
		f.Add(tc.wasm)
	}
	f.Add(switchLoop([]int{0, 1, 2}, func(loop int) string {
		return fmt.Sprint("i32.const 2 local.set 0 br ", loop)
	}).Bytes())
	f.Fuzz(func(t *testing.T, wasm []byte) {
		original := bytes.Clone(wasm)
		metered, err := Rewrite(wasm)
		if !bytes.Equal(wasm, original) {
			t.Fatal("the input was changed")
		}
		if err != nil {
			return
		}
		if len(metered.Wasm) > 256+32*len(wasm) {
			t.Fatalf("%d bytes became %d", len(wasm), len(metered.Wasm))
		}
		runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
		defer func() { _ = runtime.Close(t.Context()) }()
		_, err = runtime.CompileModule(t.Context(), metered.Wasm)
		if err == nil {
			return
		}
		if _, before := runtime.CompileModule(t.Context(), withoutCustomSections(wasm)); before == nil {
			t.Fatalf("a valid module became invalid: %v", err)
		}
	})
}

// withoutCustomSections drops the parts of an accepted module that went unchecked.
func withoutCustomSections(wasm []byte) []byte {
	out := []byte(header)
	for r := (reader{file: wasm, pos: len(header), end: len(wasm)}); r.left() > 0; {
		start := r.pos
		id := r.byte()
		if r.part(); id != sectionCustom {
			out = append(out, r.since(start)...)
		}
	}
	return out
}
