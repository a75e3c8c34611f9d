package main

import (
	"strings"
	"testing"
)

func TestPartsPlayOnceAndInTheirOwnOrder(t *testing.T) {
	picked, err := pick([]string{"ds", "rg", "ds"})
	if err != nil || len(picked) != 1+len(networkScenes()) || picked[0].title != groupScenes()[0].title {
		t.Errorf("got %v, %v", picked, err)
	}
	if _, err := pick([]string{"rg", "db"}); err == nil || !strings.Contains(err.Error(), "rg,ud,asts,eds,ds") {
		t.Errorf("an unknown part gives %v", err)
	}
}
