// Version 1 updates only the pods with an even ordinal.
package main

import (
	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

func choose(req *abi.SelectRequest, _ struct{}) (resp abi.SelectResponse, _ error) {
	for _, item := range req.Items {
		if item.Candidate && item.Ordinal%2 == 0 {
			resp.Names = append(resp.Names, item.Name)
		}
	}
	return resp, nil
}

func init() { sdk.Register(sdk.Plugin[struct{}]{Name: "picky", Version: "v1", Select: choose}) }

func main() {}
