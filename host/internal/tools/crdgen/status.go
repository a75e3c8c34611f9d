package main

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// defaultStatus makes status.observedGeneration default to -1. Helm and Flux
// wait by kstatus, which compares generations only if status has that field,
// and considers an object healthy if it has neither that field nor conditions.
func defaultStatus(root *schema) {
	status := root.Properties["status"]
	observed, ok := status.Properties["observedGeneration"]
	if !ok {
		return
	}
	observed.Default = &apiextensionsv1.JSON{Raw: []byte("-1")}
	status.Properties["observedGeneration"] = observed
	status.Default = &apiextensionsv1.JSON{Raw: []byte("{}")}
	root.Properties["status"] = status

	// A manager that fails before it has observed any spec writes conditions
	// with that generation of -1, which Kubernetes' schema for conditions would
	// refuse.
	condition := status.Properties["conditions"].Items.Schema
	observed = condition.Properties["observedGeneration"]
	observed.Minimum = new(-1.0)
	condition.Properties["observedGeneration"] = observed
}
