package sdk

// Version returns the version of Tack that this SDK is part of. Every module records it.
func Version() string { return "v0.1.0" }
