package abi

import (
	"slices"
	"testing"
)

func TestEveryHookHasItsMessages(t *testing.T) {
	for _, hook := range Hooks() {
		if request := hook.NewRequest(); request == nil || request.Hook() != hook || hook.NewResponse() == nil {
			t.Errorf("hook %s has the request %T and the response %T", hook, request, hook.NewResponse())
		}
	}
	if unknown := Hook("evict"); unknown.NewRequest() != nil || unknown.NewResponse() != nil {
		t.Error("an unknown hook has messages")
	}
}

// A plugin that was built before a purpose existed must not be asked for that purpose.
func TestTheDefaultPurposesNeverGrow(t *testing.T) {
	var defaults []Purpose
	for _, info := range Purposes() {
		if info.Default {
			defaults = append(defaults, info.Purpose)
		}
		if len(info.Kinds) == 0 {
			t.Errorf("no kind asks for purpose %s", info.Purpose)
		}
	}
	if want := []Purpose{PurposeUpdate, PurposeRecreate}; !slices.Equal(defaults, want) {
		t.Errorf("the default purposes are %v, want %v", defaults, want)
	}
}
