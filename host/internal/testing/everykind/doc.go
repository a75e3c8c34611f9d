// Package everykind tests, on the simulated cluster, what must work alike for every kind whose items are pods:
// PodDisruptionBudgets, signals for each pod, and actions.
package everykind
