package cached

import "testing"

func TestAMemoReadsEachObjectOnceUntilItHasTooMany(t *testing.T) {
	var memo Memo[string, int]
	reads := 0
	length := func(s *string) int {
		reads++
		return len(*s)
	}
	first, second := new("a"), new("bb")
	for _, step := range []struct {
		name                string
		trim                int
		object              *string
		wantFact, wantReads int
	}{
		{"a new object", 2, first, 1, 1},
		{"the same object", 2, first, 1, 1},
		{"its next version", 2, second, 2, 2},
		{"within the bound", 2, second, 2, 2},
		{"beyond the bound", 1, second, 2, 3},
		{"at rest", 0, second, 2, 4},
	} {
		memo.Trim(step.trim)
		if got := memo.Of(step.object, length); got != step.wantFact || reads != step.wantReads {
			t.Errorf("%s: got %d after %d reads, want %d after %d",
				step.name, got, reads, step.wantFact, step.wantReads)
		}
	}
}

func TestARenewedMemoLastsOnlyWhileObjectsAreWanted(t *testing.T) {
	var memo *Memo[string, int]
	reads, object := 0, new("a")
	for i, step := range []struct{ wanted, wantReads int }{{0, 1}, {0, 2}, {1, 3}, {1, 3}, {0, 4}, {1, 5}} {
		memo = memo.Renew(step.wanted)
		memo.Of(object, func(*string) int { reads++; return reads })
		if reads != step.wantReads || (memo == nil) != (step.wanted == 0) {
			t.Errorf("step %d: got memo %v after %d reads, want %d reads", i, memo, reads, step.wantReads)
		}
	}
}
