// Package fields tests that no field of a CRD's spec is ignored in silence. For each field
// it plays a workload's life twice, once with the field changed. The pods, claims or
// workloads must then differ, unless the schema refuses the change or status reports it.
// A field that has no case fails the test.
package fields
