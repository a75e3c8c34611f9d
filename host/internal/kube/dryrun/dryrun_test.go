package dryrun

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func TestARefusalIsQuestionedEverMoreRarely(t *testing.T) {
	var refusal Refusal
	var tries []int
	for second := range 200 {
		refusal = refusal.Renew(noon.Add(time.Duration(second)*time.Second), func() error {
			tries = append(tries, second)
			return apierrors.NewBadRequest("no")
		})
		if refusal.Invalid() != "no" {
			t.Fatalf("after %d s: got %+v", second, refusal)
		}
	}
	if want := []int{0, 1, 2, 4, 8, 16, 32, 64, 124, 184}; !slices.Equal(tries, want) {
		t.Errorf("it asked after %v s, want %v", tries, want)
	}
	if got := refusal.Renew(refusal.Retry, func() error { return nil }); got != (Refusal{}) {
		t.Errorf("once accepted: got %+v", got)
	}
}

func TestNoAnswerIsNoRefusal(t *testing.T) {
	for _, cause := range []error{
		context.Canceled, errors.New("connection reset"), apierrors.NewTooManyRequests("busy", 1),
		apierrors.NewServiceUnavailable("starting"), apierrors.NewTimeoutError("slow", 1),
		apierrors.NewInternalError(errors.New("failed calling webhook")),
	} {
		fail := func() error { return cause }
		if got := (Refusal{}).Renew(noon, fail); got.Invalid() != "" || got.Failure() != cause.Error() ||
			!got.Retry.After(noon) {
			t.Errorf("%v: got %+v", cause, got)
		}
		if got := (Refusal{Cause: "no"}).Renew(noon, fail); got.Invalid() != "no" {
			t.Errorf("%v after a verdict: got %+v", cause, got)
		}
	}
}
