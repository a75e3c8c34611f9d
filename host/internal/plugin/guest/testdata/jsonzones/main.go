// This plugin makes zone-by-zone's decision with only Extism's PDK, and so has
// only the JSON form.
package main

import (
	"github.com/extism/go-pdk"

	"tack.dev/tack/abi"
	"tack.dev/tack/plugins/zone-by-zone/zones"
)

//go:wasmexport describe
func describe() int32 {
	return status(pdk.OutputJSON(abi.Description{Labels: []string{}, NodeLabels: []string{zones.Label}}))
}

//go:wasmexport select
func selectZone() int32 {
	var req abi.SelectRequest
	if err := pdk.InputJSON(&req); err != nil {
		return status(err)
	}
	return status(pdk.OutputJSON(zones.Select(&req, zones.Options{})))
}

func status(err error) int32 {
	if err != nil {
		pdk.SetError(err)
		return 1
	}
	return 0
}

func main() {}
