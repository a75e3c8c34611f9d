// Package podsignals tests, on a cluster, the signals and actions that the manager
// sends to pods. Real HTTP servers listen on the simulated pods' loopback addresses.
package podsignals
