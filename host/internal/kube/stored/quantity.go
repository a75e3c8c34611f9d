package stored

import "tack.dev/tack/host/internal/util/quantities"

// CheckQuantities is quantities.Check. Call it before decoding JSON that no schema has validated.
func CheckQuantities(data []byte) error { return quantities.Check(data) }
