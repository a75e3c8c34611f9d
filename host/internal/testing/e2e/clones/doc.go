// Package clones tests CloneSets on a real control plane, beside Kubernetes' autoscaler, disruption
// controller and garbage collector, and under the shipped plugins.
package clones
