package podclient

import "testing"

var awkward = variables{"$pod": `a/b?c&d="\ $node`, "$node": "n.1", "$peer": "", "$up": ".."}

func TestVariablesInAPathStayText(t *testing.T) {
	for template, want := range map[string]string{
		"":                     "</>",
		"/p/$pod/x":            `</p/a%2Fb%3Fc&d=%22%5C%20$node/x>`,
		"/p?a=$pod&b=${node}s": `</p?a=a%2Fb%3Fc%26d%3D%22%5C+%24node&b=n.1s>`,
		"/p?to=$peer":          "</p?to=>",
		"/members/$peer":       "$peer has no value",
		"/a/$up/b":             "$up has no value",
		"/$nodes":              "$nodes is not a variable; use $node, $peer, $pod or $up",
		"/%24nodes":            "</%24nodes>",
		"/100%":                "write %25",
		"/?a=%zz":              "write %25",
		"@other.example/":      "must start with /",
		"http://other.example": "must start with /",
		"/a b":                 "percent-encoded",
		"/?a\r\nHost: b":       "percent-encoded",
		"/a#b":                 "percent-encoded",
	} {
		wantPart(t, template, outcome(awkward.url(template)), want)
	}
}

func TestVariablesInABodyStayText(t *testing.T) {
	for template, want := range map[string]string{
		``:                           `<>`,
		`{"a": "$pod"}`:              `<{"a": "a/b?c\u0026d=\"\\ $node"}>`,
		`{"a": $node, "b": "$peer"}`: `<{"a": "n.1", "b": ""}>`,
		`["\"${node}s", "\u0024x"]`:  `<["\"n.1s", "\u0024x"]>`,
		`{"$set": 1}`:                `$set is not a variable`,
		`leader=$node`:               `must be JSON`,
	} {
		wantPart(t, template, outcome(awkward.body(template)), want)
	}
}
