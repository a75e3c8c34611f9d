package casefile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"go.yaml.in/yaml/v3"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/internal/plugin/casefile"
)

// Users keep case files for years. Add to these; never change them.
const kept = "../../../../testdata/cases"

// plain reads YAML or JSON documents without the code under test.
func plain(t *testing.T, data []byte) (documents []any) {
	t.Helper()
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents
		}
		// JSON makes times and numbers comparable, however they were written.
		encoded, encodeErr := json.Marshal(document)
		if err := errors.Join(err, encodeErr, json.Unmarshal(encoded, &document)); err != nil {
			t.Fatal(err)
		}
		documents = append(documents, document)
	}
}

// lost says which value of want is missing from got, which may have more fields.
func lost(path string, want, got any) (err error) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			err = errors.Join(err, lost(path+"."+name, value, fields[name]))
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return fmt.Errorf("%s has %d items, not %d", path, len(items), len(want))
		}
		for i, item := range want {
			err = errors.Join(err, lost(fmt.Sprint(path, ".", i), item, items[i]))
		}
	default:
		if want != got {
			return fmt.Errorf("%s is %v, not %v", path, got, want)
		}
	}
	return err
}

func TestKeptCasesKeepTheirMeaning(t *testing.T) {
	paths, err := casefile.Files(kept)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		written, err := os.ReadFile(path)
		cases, readErr := casefile.Read(path, nil, "")
		if err := errors.Join(err, readErr); err != nil {
			t.Fatal(err)
		}
		var understood []any
		for _, c := range cases {
			saved, err := c.YAML()
			if err != nil {
				t.Fatal(err)
			}
			understood = append(understood, plain(t, saved)...)
		}
		if err := lost(path, plain(t, written), understood); err != nil {
			t.Error(err)
		}
	}
}

// Another answer to one of these would move pods on an upgrade.
func TestTheBuiltinStrategiesKeepTheirAnswers(t *testing.T) {
	cases, err := casefile.ReadDir(kept + "/builtin")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		var got abi.Response
		switch req := c.Request.(type) {
		case *abi.AllocateRequest:
			got, err = byPointer(builtin.Allocate(req))
		case *abi.SelectRequest:
			got, err = byPointer(builtin.Select(req))
		case *abi.JudgeRequest:
			got, err = byPointer(builtin.Judge(req))
		}
		if err := c.Verify(got, err); err != nil {
			t.Errorf("%s: %v", c.Position, err)
		}
	}
}

func byPointer[T any](value T, err error) (*T, error) { return &value, err }
