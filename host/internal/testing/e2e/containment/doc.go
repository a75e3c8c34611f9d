// Package containment tests on a real API server that a revision which has not
// passed its checks does not spread, whatever else happens to its workload.
package containment
