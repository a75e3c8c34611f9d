// Container-order is a Tack plugin that restarts the containers of a
// ContainerRecreateRequest in an order such as "proxy before app".
package main

import (
	"fmt"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// annotation lets a pod add rules of its own, separated by commas or lines.
const annotation = "apps.tack.dev/container-order"

type settings struct {
	// Order lists rules such as "proxy before app" or "db before proxy before app".
	Order []string `json:"order"`
}

var plugin = sdk.Plugin[settings]{
	Name:        "container-order",
	Version:     "1.0.0",
	Purposes:    []abi.Purpose{abi.PurposeRecreate},
	Labels:      sdk.None,
	NodeLabels:  sdk.None,
	Annotations: []string{annotation},
	Validate: func(s settings) error {
		_, err := s.graph()
		return err
	},
	Select: choose,
}

func init() { sdk.Register(plugin) }

func main() {}

func (s settings) graph() (graph, error) {
	g := graph{}
	if err := g.add(strings.Join(s.Order, ",")); err != nil {
		return nil, fmt.Errorf("order: %w", err)
	}
	return g, nil
}

// choose selects each candidate that has no unfinished container before it. A container that failed
// counts as finished, because the request's failure policy decides whether to continue.
func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	g, err := s.graph()
	if err != nil || len(req.Items) == 0 {
		return abi.SelectResponse{}, err
	}
	// Every item carries the pod's annotations.
	if err := g.add(req.Items[0].Annotations[annotation]); err != nil {
		return abi.SelectResponse{}, fmt.Errorf("annotation %s: %w", annotation, err)
	}

	var unfinished []string
	for i := range req.Items {
		if item := &req.Items[i]; item.Candidate || item.Terminating || item.Updated && !item.Available {
			unfinished = append(unfinished, item.Name)
		}
	}
	slices.Sort(unfinished)
	awaits := g.after(unfinished)

	var resp abi.SelectResponse
	var waits []string
	for i := range req.Items {
		switch item := &req.Items[i]; {
		case !item.Candidate:
		case awaits[item.Name] == "":
			resp.Names = append(resp.Names, item.Name)
		default:
			waits = append(waits, item.Name+" waits for "+awaits[item.Name])
		}
	}
	resp.Reason = strings.Join(waits, ", ")
	return resp, nil
}
