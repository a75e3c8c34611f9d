package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// rest is how long the contenders are left alone before their memory is read.
const rest = 20 * time.Second

// pair is a figure for each contender.
type pair struct{ tack, native float64 }

// standing has both contenders keep 50 workloads of two pods, and measures what they
// cost at rest, beside unrelated pods, and as other workloads come and go.
func (b *bench) standing(ctx context.Context) error {
	tack, err := b.startTack(ctx, "--leader-elect")
	if err != nil {
		return err
	}
	native, err := b.startNative(ctx)
	if err != nil {
		return err
	}
	for _, f := range []fleet{
		{owner: tack, kind: tackStatefulSet, size: 15},
		{owner: tack, kind: tackCloneSet, size: 5},
		{owner: tack, kind: tackStatefulSet.governed(), size: 5},
		{owner: tack, kind: tackUnited, size: 10},
		{owner: tack, kind: tackDaemon, size: 10},
		{owner: native, kind: nativeStatefulSet, size: 35}, {owner: native, kind: nativeDaemon, size: 10},
	} {
		if _, err := b.launch(ctx, f.owner, f.kind, f.size, smallPool); err != nil {
			return err
		}
	}
	if _, err := b.launchGrouped(ctx, tack, native, tackGroup.governed(), 5, smallPool); err != nil {
		return err
	}
	s := &standing{bench: b, tack: tack, native: native}
	s.start, err = s.memoryAtRest(ctx)
	if err != nil {
		return err
	}
	for _, step := range []struct {
		row string
		run func(context.Context) error
	}{{rowSettled, s.settled}, {rowUnrelated, s.unrelated}, {rowWorkloads, s.workloads}} {
		if b.wants(step.row) {
			if err := step.run(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

type standing struct {
	*bench
	tack, native *contender
	// start is the resident memory with the 50 workloads and nothing else.
	start pair
	// crowd is the number of unrelated pods.
	crowd int
}

func (s *standing) settled(ctx context.Context) error {
	var tack cost
	native, err := s.measure(ctx, s.native, rowSettled, func() (err error) {
		tack, err = s.measure(ctx, s.tack, rowSettled, func() error { return pause(ctx, s.idle) })
		return err
	})
	if err != nil {
		return err
	}
	s.table.atMost(rowSettled, fmt.Sprintf("writes in %s but the lease", s.idle), tack.writes, native.writes, 0)
	s.table.under(rowSettled, "CPU, % of a core", 100*tack.cpu/tack.elapsed, 100*native.cpu/native.elapsed, 1)
	return nil
}

func (s *standing) unrelated(ctx context.Context) error {
	if err := s.crowdTo(ctx, 5000); err != nil {
		return err
	}
	return s.compareMemory(ctx, rowUnrelated, "MiB, as 5,000 pods arrive", 1.1)
}

func (s *standing) workloads(ctx context.Context) error {
	if err := s.crowdTo(ctx, 10000); err != nil {
		return err
	}
	var tack, native []cost
	for _, size := range []int{100, 1000} {
		name := fmt.Sprint(rowWorkloads, "-", size)
		ours, err := s.comeAndGo(ctx, s.tack, name, size)
		if err != nil {
			return err
		}
		theirs, err := s.comeAndGo(ctx, s.native, name, size)
		if err != nil {
			return err
		}
		tack, native = append(tack, ours), append(native, theirs)
	}
	s.table.grows(rowWorkloads, "CPU for 100 and 1,000, s",
		growth{tack[0].cpu, tack[1].cpu}, growth{native[0].cpu, native[1].cpu}, 12)
	return s.compareMemory(ctx, rowWorkloads, "MiB, once they are deleted", 1.25)
}

// crowdTo adds pods that belong to no workload. They wait for a scheduler that
// does not exist, which spares the time that starting them would take.
func (s *standing) crowdTo(ctx context.Context, total int) error {
	namespace, err := s.cluster.NewNamespace(ctx, rowUnrelated)
	if err != nil {
		return err
	}
	err = each(ctx, total-s.crowd, func(ctx context.Context, i int) error {
		_, err := s.cluster.Client.CoreV1().Pods(namespace).Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: workloadName(i), Labels: map[string]string{"app": rowUnrelated}},
			Spec: corev1.PodSpec{
				SchedulerName: "none", Containers: []corev1.Container{{Name: "app", Image: firstImage}},
			},
		}, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("create an unrelated pod: %w", err)
	}
	s.crowd = total
	s.say("There are %d unrelated pods.", total)
	return nil
}

func (s *standing) compareMemory(ctx context.Context, row, figure string, limit float64) error {
	now, err := s.memoryAtRest(ctx)
	if err == nil {
		s.table.grows(row, figure, growth{s.start.tack, now.tack}, growth{s.start.native, now.native}, limit)
	}
	return err
}

func (s *standing) memoryAtRest(ctx context.Context) (pair, error) {
	errPause := pause(ctx, rest)
	tack, errTack := readUsage(s.tack.process.PID())
	native, errNative := readUsage(s.native.process.PID())
	return pair{tack.resident, native.resident},
		errors.Join(errPause, s.tack.process.Err(), s.native.process.Err(), errTack, errNative)
}
