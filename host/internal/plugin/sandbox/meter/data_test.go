package meter

import (
	"bytes"
	"testing"

	"github.com/tetratelabs/wazero"
	"pgregory.net/rapid"
)

// withData returns a module that has one page of memory and the given active segments.
func withData(segments []segment) []byte {
	var data vector
	for _, s := range segments {
		s.write(data.add())
	}
	wasm := buffer(file("\x05\x03\x01\x00\x01"))
	wasm.put(sectionDataCount, 1, byte(len(segments)))
	wasm.section(sectionData, data)
	return wasm
}

func TestJoinedSegmentsGiveTheSameMemory(t *testing.T) {
	runtime := wazero.NewRuntime(t.Context())
	defer runtime.Close(t.Context())
	_, err := runtime.NewHostModuleBuilder(HostModule).
		NewFunctionBuilder().WithFunc(func() int32 { return 0 }).Export(Refuel).
		NewFunctionBuilder().WithFunc(func(n int32) int32 { return n }).Export(GrowTable).Instantiate(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// memory is nil if a segment is out of bounds.
	memory := func(wasm []byte) []byte {
		module, err := runtime.Instantiate(t.Context(), wasm)
		if err != nil {
			return nil
		}
		defer module.Close(t.Context())
		all, _ := module.Memory().Read(0, 1<<16)
		return bytes.Clone(all)
	}
	anySegment := rapid.Custom(func(t *rapid.T) segment {
		start := rapid.OneOf(rapid.Int64Range(0, 3*maxDataGap), rapid.Int64Range(0, 40), rapid.Int64Range(65500, 65537))
		return segment{start.Draw(t, "start"), rapid.SliceOfN(rapid.ByteMin(1), 0, 8).Draw(t, "data")}
	})
	rapid.Check(t, func(t *rapid.T) {
		wasm := withData(rapid.SliceOfN(anySegment, 0, 8).Draw(t, "segments"))
		metered, err := Rewrite(wasm)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(memory(metered.Wasm), memory(wasm)) {
			t.Fatal("the memory differs")
		}
	})
}

func TestNearSegmentsAreJoined(t *testing.T) {
	metered, err := Rewrite(withData([]segment{{1, buffer("one")}, {6, buffer("two")}}))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.HasSuffix(metered.Wasm, []byte("\x08one\x00\x00two")) {
		t.Errorf("the module ends in other data: %q", metered.Wasm)
	}
}
