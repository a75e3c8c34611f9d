// Package tack carries the source that a plugin needs of this module, for "tack
// plugin new" to copy out. It is at the root because a package can embed only
// what lies below it. It is not a stable Go API.
package tack

import "embed"

// Source holds go.mod, go.sum, and packages abi/sdk, builtin and host/plugintest
// with all that they import of Tack. None of them may import Kubernetes.
//
//go:embed go.mod go.sum
//go:embed abi/*.go abi/packed/*.go abi/sdk/*.go builtin/*.go host/plugintest/*.go
//go:embed host/internal/plugin/casefile/*.go host/internal/devkit/gobuild/*.go host/internal/plugin/guest/*.go
//go:embed host/internal/plugin/sandbox/*.go host/internal/plugin/sandbox/meter/*.go
//go:embed host/internal/plugin/sandbox/codecache/*.go
//go:embed host/internal/util/text/*.go host/internal/devkit/runner/*.go host/internal/util/userfile/*.go
var Source embed.FS
