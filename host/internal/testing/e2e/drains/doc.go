// Package drains tests RolloutGroups, PodDisruptionBudgets and node drains on a real
// control plane. The tests run helm, kubectl and tack as a user would.
package drains
