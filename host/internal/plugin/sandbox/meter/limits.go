package meter

// Compiling cannot be interrupted, so its cost is bounded before it starts.
// docs/sandbox.md lists these limits; effort.go has the rest.
const (
	maxCodeBytes     = 16 << 20
	maxFunctionBytes = 1 << 20
	maxFunctions     = 100_000
	maxLocals        = 10_000
	maxNesting       = 10_000 // Go nests one block for each call in a function.
	maxTypes         = 10_000
	maxArity         = 128
	maxImports       = 1_000
	maxExports       = 10_000
	maxGlobals       = 2_000
	maxTables        = 100
	maxElements      = 200_000
	maxSegments      = 200_000 // Go emits up to 100,000.
	maxNameBytes     = 4096
)
