// Package plugins tests, on a cluster, what surrounds a plugin in service:
// registries, shadows, recordings, signals and swaps.
package plugins
