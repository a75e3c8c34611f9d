//go:build race

package sandbox

// raceSlowdown allows for the time and memory that the race detector itself takes.
const raceSlowdown = 5
