package casefile

import (
	"encoding/json"
	"os"
	"testing"
)

func FuzzACaseIsSavedAsItWasRead(f *testing.F) {
	paths, err := Files("../../../../testdata/cases")
	if err != nil {
		f.Fatal(err)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}
	meaning := func(c Case) string {
		text, _ := json.Marshal([]any{c.Name, c.Request, c.Response, c.Error})
		return string(text)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		cases, _ := parse("case.yaml", content)
		for _, c := range cases {
			saved, err := c.YAML()
			if err != nil {
				t.Fatal(err)
			}
			again, err := parse("case.yaml", saved)
			if err != nil || len(again) != 1 || meaning(again[0]) != meaning(c) {
				t.Fatalf("%s was saved as\n%s\nwhich gives %v, %v", meaning(c), saved, again, err)
			}
		}
	})
}
