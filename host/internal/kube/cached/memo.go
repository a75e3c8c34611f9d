package cached

// Memo remembers facts about cached objects, so that the reconciles of a large rollout need not read the labels
// and conditions of the many objects that have not changed. It goes by an object's address. A cache replaces an
// object and never modifies it, so a fact cannot be stale.
//
// The zero value is empty, and a nil Memo remembers nothing. A Memo is not safe for concurrent use.
type Memo[T, F any] struct{ facts map[*T]*F }

// Of returns what derive says about an object. Every call must pass the same function, which must read nothing
// but the object. The result must not be modified.
func (m *Memo[T, F]) Of(object *T, derive func(*T) *F) *F {
	if m == nil {
		return derive(object)
	}
	facts := m.facts[object]
	if facts == nil {
		if m.facts == nil {
			m.facts = map[*T]*F{}
		}
		facts = derive(object)
		m.facts[object] = facts
	}
	return facts
}

// Trim bounds the memory, which includes the objects themselves. Call it after each reconcile, with the number
// of objects that the next one is likely to ask about. It forgets everything once it has an eighth more.
func (m *Memo[T, F]) Trim(wanted int) {
	if len(m.facts) > wanted+wanted/8 {
		m.facts = nil
	}
}
