// Version 2 updates every pod but number 1.
package main

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

func choose(req *abi.SelectRequest, _ struct{}) (resp abi.SelectResponse, _ error) {
	for _, item := range req.Items {
		if item.Candidate && item.Ordinal != 1 {
			resp.Names = append(resp.Names, item.Name)
		}
	}
	return resp, nil
}

func init() { sdk.Register(sdk.Plugin[struct{}]{Name: "picky", Version: "v2", Select: choose}) }

func main() {}
