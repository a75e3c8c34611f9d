// Package chaos tests Tack as two manager processes on one cluster: that killing
// them, or the API server, breaks no promise, and that they cost nothing at rest.
package chaos
