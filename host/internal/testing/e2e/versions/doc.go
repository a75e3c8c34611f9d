// Package versions takes each kind through its life, with the rights that the chart gives.
// It is short, so that it can run on each version of Kubernetes that Tack claims:
// "make test" runs it on the usual one, and "make test-oldest" on the oldest.
package versions
