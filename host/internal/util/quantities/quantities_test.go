package quantities_test

import (
	"testing"

	"tack.dev/tack/host/internal/util/quantities"
)

func TestCheck(t *testing.T) {
	cases := map[string]struct {
		json    string
		refused bool
	}{
		"a tiny quantity":                 {`{"a":[{"b":[]},{"limits":{"memory":"1Gi","cpu":"1e-999999999"}}]}`, true},
		"a huge one":                      {`{"emptyDir":{"sizeLimit":"1E+0100"}}`, true},
		"a bare number":                   {`{"requests":{"cpu":1e-999999999}}`, true},
		"a key in capitals":               {`{"Requests":{"cpu":"1e100"}}`, true},
		"the first of a repeated key":     {`{"requests":{"cpu":"1e100","cpu":"1"}}`, true},
		"an escaped exponent":             {`{"requests":{"cpu":"1\u0065100"}}`, true},
		"one with text after the JSON":    {`{"requests":{"cpu":"1e100"}} }`, true},
		"one between spaces":              {`{"requests":{"cpu":" -.5e100 "}}`, true},
		"a container named like a field":  {`{"capacity":{"containerID":"containerd://9ce123"}}`, false},
		"an exponent of 99":               {`{"requests":{"cpu":"1e099"},"image":"1e100"}`, false},
		"a commit in a label":             {`{"limits":{},"labels":{"limits":"12e4567"}}`, false},
		"arguments that look like fields": {`{"args":["divisor","1e100"]}`, false},
		"what is not JSON":                {`]}{"requests":1e100`, false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if err := quantities.Check([]byte(tc.json)); (err != nil) != tc.refused {
				t.Errorf("got %v, want refused to be %v", err, tc.refused)
			}
		})
	}
}
