package packed

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"tack.dev/tack/abi"
)

var wantsAll = &abi.Description{
	Annotations: []string{"k0", "k1"}, NodeAnnotations: []string{"k0", "k1"}, Conditions: []string{"k0", "k1"},
}

// fill sets every field that it can reach from the numbers that next gives it.
// A 0 leaves a field zero.
func fill(v reflect.Value, next func() int) {
	switch v.Interface().(type) {
	case time.Time:
		if n := next(); n != 0 {
			v.Set(reflect.ValueOf(time.Unix(int64(n)<<8, int64(n))))
		}
		return
	case json.RawMessage:
		if n := next(); n != 0 {
			v.SetBytes(fmt.Append(nil, n))
		}
		return
	}
	if v.Kind() == reflect.Struct {
		for _, field := range v.Fields() {
			fill(field, next)
		}
		return
	}
	n := next()
	if n == 0 {
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int:
		v.SetInt(int64(n))
	case reflect.Float64:
		v.SetFloat(float64(n) / 3)
	case reflect.String:
		v.SetString(fmt.Sprint("é", n))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 3, 3))
		for i := range 3 {
			fill(v.Index(i), next)
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for i := range 2 {
			value := reflect.New(v.Type().Elem()).Elem()
			if fill(value, next); next() != 0 {
				v.SetMapIndex(reflect.ValueOf(fmt.Sprint("k", i)), value)
			}
		}
	default:
		panic("the packed form has no column for " + v.Type().String())
	}
}

func filled[T any](message T, next func() int) T {
	fill(reflect.ValueOf(message).Elem(), next)
	return message
}

func counter() func() int {
	n := 0
	return func() int { n++; return n }
}

// roundTrip returns what is lost on the way, for the messages of every hook.
func roundTrip(next func() int) (lost string) {
	for _, hook := range hooks {
		req := filled(hook.NewRequest(), next)
		gotReq, err := DecodeRequest(AppendRequest(nil, req, wantsAll))
		if err != nil {
			return err.Error()
		}
		resp, gotResp := filled(hook.NewResponse(), next), hook.NewResponse()
		if err := DecodeResponse(AppendResponse(nil, resp), gotResp); err != nil {
			return err.Error()
		}
		lost += cmp.Diff(req, gotReq, cmpopts.EquateEmpty()) + cmp.Diff(resp, gotResp, cmpopts.EquateEmpty())
	}
	return lost
}

func TestEveryFieldHasAColumn(t *testing.T) {
	if lost := roundTrip(counter()); lost != "" {
		t.Errorf("give these fields a tag of their own in schema.go:\n%s", lost)
	}
}

func TestSparseMessagesSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := rapid.SampledFrom([]int{0, 0, 1, -1, 1 << 33})
		if lost := roundTrip(func() int { return number.Draw(t, "n") }); lost != "" {
			t.Fatal(lost)
		}
	})
}

func TestEncodingIgnoresWhatWasInTheBuffer(t *testing.T) {
	req := &abi.SelectRequest{
		Items: []abi.Item{{Name: "a", Ready: true, Labels: map[string]string{"a": "1", "b": "2", "c": "3"}}, {}},
	}
	dirty := bytes.Repeat([]byte{0xff}, 1<<10)
	if !bytes.Equal(AppendRequest(nil, req, wantsAll), AppendRequest(dirty[:0], req, wantsAll)) {
		t.Error("equal requests gave different bytes")
	}
}

func TestEqualSignalsGiveEqualBytes(t *testing.T) {
	signals := map[string]abi.Signal{}
	for i := range 20 {
		signals[fmt.Sprint(i)] = abi.Signal{Value: new(float64(i))}
	}
	req := &abi.JudgeRequest{Items: []abi.Item{{}, {Signals: signals}, {Signals: signals}}}
	if !bytes.Equal(AppendRequest(nil, req, wantsAll), AppendRequest(nil, req, wantsAll)) {
		t.Error("the bytes depend on the order of a map")
	}
}

func TestEmptyAndUnwantedColumnsTakeNoBytes(t *testing.T) {
	plain := &abi.SelectRequest{Items: []abi.Item{{Name: "a"}}}
	empty := &abi.SelectRequest{Actions: []string{}, Items: []abi.Item{{
		Name: "a", Conditions: map[string]string{"Unwanted": "True"},
		Signals: map[string]abi.Signal{}, Actions: map[string]abi.ActionState{},
	}}}
	if !bytes.Equal(AppendRequest(nil, plain, wantsAll), AppendRequest(nil, empty, wantsAll)) {
		t.Error("the request has grown")
	}
}

func TestEqualLabelsAreBuiltOnce(t *testing.T) {
	req := &abi.JudgeRequest{Items: []abi.Item{
		{NodeLabels: map[string]string{"zone": "a", "host": "1"}},
		{NodeLabels: map[string]string{"zone": "b", "host": "2"}},
		{NodeLabels: map[string]string{"zone": "a", "host": "3"}},
	}}
	got, err := DecodeRequest(AppendRequest(nil, req, &abi.Description{NodeLabels: []string{"zone"}}))
	if err != nil {
		t.Fatal(err)
	}
	items := got.(*abi.JudgeRequest).Items
	items[0].NodeLabels["mark"] = "x"
	if want := map[string]string{"zone": "a", "mark": "x"}; !reflect.DeepEqual(items[2].NodeLabels, want) ||
		len(items[1].NodeLabels) != 1 {
		t.Errorf("got %v", items)
	}
}

func TestColumnsFromTheFutureAreSkipped(t *testing.T) {
	items := []abi.Item{{Name: "a", Ordinal: 7}, {Name: "b"}}
	e := &encoder{out: []byte{1}, wants: wantsAll}
	e.table(1, 0, func() {
		e.texts(63, new("new in the header"))
		list(e, 66, &items, func(c codec, i *abi.Item) {
			c.texts(200, &i.Name)
			item(c, i)
		})
	})
	got, err := DecodeRequest(e.out)
	if diff := cmp.Diff(abi.Request(&abi.SelectRequest{Items: items}), got); err != nil || diff != "" {
		t.Errorf("%v %s", err, diff)
	}
}

func TestARowCountCannotDemandMemory(t *testing.T) {
	// One row, with a column of names that claims 2^31 rows.
	data, _ := hex.DecodeString("01000000" + "4004000000" + "00000080")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := DecodeResponse(data, &abi.SelectResponse{})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || allocated > 1<<20 {
		t.Errorf("got error %v after allocating %d bytes", err, allocated)
	}
}

func FuzzDecodeResponse(f *testing.F) {
	for _, hook := range hooks {
		f.Add(AppendResponse(nil, filled(hook.NewResponse(), counter())))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, hook := range hooks {
			first, second := hook.NewResponse(), hook.NewResponse()
			if DecodeResponse(data, first) != nil {
				continue
			}
			if err := DecodeResponse(AppendResponse(nil, first), second); err != nil ||
				!reflect.DeepEqual(first, second) {
				t.Fatalf("%+v came back as %+v, %v", first, second, err)
			}
		}
	})
}

func FuzzDecodeRequest(f *testing.F) {
	for _, hook := range hooks {
		f.Add(AppendRequest(nil, filled(hook.NewRequest(), counter()), wantsAll))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		req, err := DecodeRequest(data)
		if err != nil {
			return
		}
		if _, err := DecodeRequest(AppendRequest(nil, req, wantsAll)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestManyRowsKeepTheirOwnTextAndLabels(t *testing.T) {
	// The two halves of "é" are each invalid, though valid side by side.
	text := rapid.SampledFrom([]string{"", "a", "longer than a word", "é", "\xc3", "\xa9"})
	labels := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), text)
	rapid.Check(t, func(t *rapid.T) {
		wants := &abi.Description{NodeLabels: rapid.SampledFrom([][]string{{"a"}, {"a", "c"}}).Draw(t, "keys")}
		var sent, want []abi.Item
		for range rapid.IntRange(1, 3*lookAhead).Draw(t, "rows") {
			name, set := text.Draw(t, "name"), labels.Draw(t, "labels")
			sent = append(sent, abi.Item{Name: name, Labels: set, NodeLabels: set})
			item := abi.Item{Name: string([]rune(name)), Labels: map[string]string{}, NodeLabels: map[string]string{}}
			for key, value := range set {
				if item.Labels[key] = string([]rune(value)); slices.Contains(wants.NodeLabels, key) {
					item.NodeLabels[key] = item.Labels[key]
				}
			}
			want = append(want, item)
		}
		got, err := DecodeRequestFor(AppendRequest(nil, &abi.JudgeRequest{Items: sent}, wants), wants)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got.(*abi.JudgeRequest).Items, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestAFieldThatOneOfManyRowsSetsSurvives(t *testing.T) {
	full := reflect.ValueOf(*filled(&abi.Item{}, counter()))
	const rows = leastSummarized + 3
	for field := range full.NumField() {
		for row := range rows {
			req := &abi.JudgeRequest{Items: make([]abi.Item, rows)}
			reflect.ValueOf(&req.Items[row]).Elem().Field(field).Set(full.Field(field))
			got, err := DecodeRequest(AppendRequest(nil, req, wantsAll))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(req.Items[row], got.(*abi.JudgeRequest).Items[row]); diff != "" {
				t.Fatalf("row %d: %s", row, diff)
			}
		}
	}
}
