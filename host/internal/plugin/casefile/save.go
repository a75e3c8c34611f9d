package casefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/util/userfile"
)

// YAML returns the case as a document that Read takes.
func (c Case) YAML() ([]byte, error) {
	data, err := json.Marshal(struct {
		Name     string       `json:"name,omitempty"`
		Hook     abi.Hook     `json:"hook"`
		Request  abi.Request  `json:"request"`
		Response abi.Response `json:"response,omitempty"`
		Error    string       `json:"error,omitempty"`
	}{c.Name, c.Request.Hook(), c.Request, c.Response, c.Error})
	if err != nil {
		return nil, err
	}
	return userfile.YAML(data)
}

// Update saves the Response and Error of cases that were read from files, and
// keeps all other values and every comment. A file is either updated or left as it was.
func Update(cases []Case) error {
	var paths []string
	byPath := map[string][]Case{}
	for _, c := range cases {
		if byPath[c.path] == nil {
			paths = append(paths, c.path)
		}
		byPath[c.path] = append(byPath[c.path], c)
	}
	var failures error
	for _, path := range paths {
		if err := update(path, byPath[path]); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s was not updated: %w", path, err))
		}
	}
	return failures
}

func update(path string, changed []Case) error {
	_, data, err := userfile.Text(path, nil)
	if err != nil {
		return err
	}
	wanted, err := parse(path, data)
	if err != nil {
		return err
	}
	changes := map[int]userfile.Change{}
	for _, c := range changed {
		if c.document >= len(wanted) || !reflect.DeepEqual(wanted[c.document].Request, c.Request) {
			return errors.New("it changed while the cases ran; run them again")
		}
		wanted[c.document] = c
		change := userfile.Change{Field: "response", Replaces: "error"}
		var expected any = c.Response
		if c.Response == nil {
			change, expected = userfile.Change{Field: "error", Replaces: "response"}, c.Error
		}
		change.Value, err = json.Marshal(expected)
		if err != nil {
			return err
		}
		changes[c.document] = change
	}
	data, err = userfile.Edit(data, changes)
	if err != nil {
		return err
	}
	if got, err := parse(path, data); err != nil || !slices.EqualFunc(got, wanted, same) {
		return errors.New("that would change more than the expectation, as happens with YAML anchors; edit it by hand")
	}
	return userfile.Replace(path, data)
}

func parse(path string, data []byte) ([]Case, error) {
	documents, err := userfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	return decodeAll(path, documents, "")
}

func same(a, b Case) bool {
	return a.Name == b.Name && a.Error == b.Error &&
		reflect.DeepEqual(a.Request, b.Request) && Diff(a.Response, b.Response) == ""
}
