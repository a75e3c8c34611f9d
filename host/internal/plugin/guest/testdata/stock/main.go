// This plugin knows nothing of Tack, only Extism's PDK. It has no describe, and
// does as its settings say.
package main

import (
	"encoding/json"

	"github.com/extism/go-pdk"
)

type request struct {
	Settings struct {
		Do   string `json:"do"`
		Text string `json:"text"`
	} `json:"settings"`
	Items []struct {
		Name   string            `json:"name"`
		Labels map[string]string `json:"labels"`
	} `json:"items"`
}

var calls int

//go:wasmexport validate
func validate() int32 {
	var req request
	if pdk.InputJSON(&req) != nil {
		pdk.SetErrorString("do and text must be strings")
		return 1
	}
	return 0
}

//go:wasmexport allocate
func allocate() int32 { return hook() }

//go:wasmexport select
func selectItems() int32 { return hook() }

func hook() int32 {
	var req request
	if err := pdk.InputJSON(&req); err != nil {
		pdk.SetError(err)
		return 1
	}
	calls++
	pdk.Log(pdk.LogInfo, "asked to "+req.Settings.Do)
	switch req.Settings.Do {
	case "say":
		pdk.OutputString(req.Settings.Text)
	case "fail":
		pdk.SetErrorString(req.Settings.Text)
		return 1
	case "panic":
		panic(req.Settings.Text)
	case "spin":
		for {
			calls++
		}
	case "hoard":
		for hoard := [][]byte{}; ; {
			hoard = append(hoard, make([]byte, 1<<20))
		}
	case "echo":
		return answer(map[string]any{"state": json.RawMessage(pdk.Input())})
	default:
		var names []string
		for _, item := range req.Items {
			if item.Labels["role"] == "replica" {
				names = append(names, item.Name)
			}
		}
		return answer(map[string]any{"names": names, "state": calls, "fromTheFuture": true})
	}
	return 0
}

func answer(response map[string]any) int32 {
	if err := pdk.OutputJSON(response); err != nil {
		pdk.SetError(err)
		return 1
	}
	return 0
}

func main() {}
