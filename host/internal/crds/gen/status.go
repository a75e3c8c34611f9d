package main

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// defaultStatus gives a kind that reports observedGeneration a default of -1.
// kstatus, which Helm and Flux wait by, compares generations only if status has
// that field, and calls an object with neither it nor conditions healthy.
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

	// A manager that fails before it has taken up any spec reports that in
	// conditions of the stored generation, which Kubernetes' schema would refuse.
	condition := status.Properties["conditions"].Items.Schema
	observed = condition.Properties["observedGeneration"]
	observed.Minimum = new(-1.0)
	condition.Properties["observedGeneration"] = observed
}
