package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
)

func TestStatefulSetPriorities(t *testing.T) {
	type labels = map[string]string
	term := func(weight int, operator, values string) string {
		return fmt.Sprintf(`{"weight":%d,"matchSelector":{"matchExpressions":`+
			`[{"key":"a","operator":%q,"values":[%s]}]}}`, weight, operator, values)
	}
	cases := map[string]struct {
		settings string
		pods     []labels
		want     string
	}{
		"weights add up": {
			`{"weightPriority":[{"weight":30,"matchSelector":{"matchLabels":{"a":"1"}}},` +
				`{"weight":20,"matchSelector":{"matchLabels":{"b":""}}}]}`,
			[]labels{{"b": ""}, {"a": "1", "b": ""}, {"a": "1"}, {"a": "2"}, nil}, "1 2 0 4 3",
		},
		"In and DoesNotExist": {
			`{"weightPriority":[` + term(2, "In", `"x"`) + "," + term(1, "DoesNotExist", "") + `]}`,
			[]labels{{"a": "x"}, nil, {"a": "y"}}, "0 1 2",
		},
		"NotIn and Exists": {
			`{"weightPriority":[` + term(2, "NotIn", `"x"`) + "," + term(1, "Exists", "") + `]}`,
			[]labels{{"a": "y"}, nil, {"a": "x"}}, "0 1 2",
		},
		"no key comes first, then the larger number": {
			`{"orderPriority":[{"orderedKey":"zone"}]}`,
			[]labels{{"zone": "z2"}, {"zone": "z10"}, nil, {"zone": "z2"}}, "2 1 3 0",
		},
		"an earlier key comes first, and numbers may be long or padded": {
			`{"orderPriority":[{"orderedKey":"a"},{"orderedKey":"b"}]}`,
			[]labels{{"a": "99999999999999999999"}, {"a": "x10"}, {"a": "x009"}, {"a": "x", "b": "7"}, {"b": "8"}},
			"0 1 2 3 4",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			req := &abi.SelectRequest{}
			req.Workload.Kind, req.Settings = "StatefulSet", []byte(tc.settings)
			for i, pod := range tc.pods {
				req.Items = append(req.Items, abi.Item{Name: fmt.Sprint(i), Ordinal: i, Candidate: true, Labels: pod})
			}
			resp, err := builtin.Select(req)
			if got := strings.Join(resp.Names, " "); err != nil || got != tc.want {
				t.Errorf("got %q, %v; want %q", got, err, tc.want)
			}
		})
	}
}
