// Package upgrade tests that this build takes over from every earlier build. It
// replays the objects that those builds stored in mid-rollout, which testdata/stored keeps.
//
// To add this build's objects, run "go test ./host/internal/testing/e2e/upgrade -record FOLDER".
package upgrade
