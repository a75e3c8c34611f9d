package cached

// Memo remembers facts about cached objects, so that the reconciles of a large rollout need not read the labels
// and conditions of the many objects that have not changed. It goes by an object's address. A cache replaces an
// object and never modifies it, so a fact cannot be stale.
//
// The zero value is empty, and a nil Memo remembers nothing. A Memo is not safe for concurrent use.
type Memo[T, F any] struct{ facts map[*T]F }

// Of returns what derive says about an object. Every call must pass the same function, which must read nothing
// but the object. The result must not be modified.
func (m *Memo[T, F]) Of(object *T, derive func(*T) F) F {
	if m == nil {
		return derive(object)
	}
	facts, known := m.facts[object]
	if !known {
		if m.facts == nil {
			m.facts = map[*T]F{}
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

// Renew returns the Memo for the next reconcile, which is likely to ask about that many objects. It returns nil
// for none, and may be called on nil.
func (m *Memo[T, F]) Renew(wanted int) *Memo[T, F] {
	switch {
	case wanted == 0:
		return nil
	case m == nil:
		return &Memo[T, F]{}
	}
	m.Trim(wanted)
	return m
}
