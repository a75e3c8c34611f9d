package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const quotaPods = 10

// overQuota measures the memory that a StatefulSet of 100,000 replicas adds, in a
// namespace that has room for ten pods.
func (b *bench) overQuota(ctx context.Context) error {
	tack, err := b.startTack(ctx)
	if err != nil {
		return err
	}
	ours, err := b.growthOverQuota(ctx, tack)
	if err != nil {
		return err
	}
	native, err := b.startNative(ctx)
	if err != nil {
		return err
	}
	theirs, err := b.growthOverQuota(ctx, native)
	b.table.under(rowQuota, "MiB that 100,000 replicas add", ours, theirs, 100)
	return err
}

// growthOverQuota returns the most that resident memory rises above what ten replicas take.
func (b *bench) growthOverQuota(ctx context.Context, c *contender) (float64, error) {
	f, err := b.launch(ctx, c, c.statefulSet, 1, quotaPods)
	if err != nil {
		return 0, err
	}
	quotas, quota := b.cluster.Client.CoreV1().ResourceQuotas(f.namespace), &corev1.ResourceQuota{}
	quota.Name = "pods"
	quota.Spec.Hard = corev1.ResourceList{"pods": *resource.NewQuantity(quotaPods, resource.DecimalSI)}
	if _, err := quotas.Create(ctx, quota, metav1.CreateOptions{}); err != nil {
		return 0, err
	}
	if err := b.await(ctx, c, "the quota to count", func(ctx context.Context) (bool, error) {
		counted, err := quotas.Get(ctx, quota.Name, metav1.GetOptions{})
		return err == nil && counted.Status.Used.Pods().Value() == quotaPods, err
	}); err != nil {
		return 0, err
	}
	before, err := readUsage(c.process.PID())
	if err := errors.Join(err, f.patch(ctx, map[string]string{"/spec/replicas": "100000"})); err != nil {
		return 0, err
	}
	peak, end := before.resident, time.Now().Add(b.idle)
	if err := b.await(ctx, c, "the time to pass", func(context.Context) (bool, error) {
		now, err := readUsage(c.process.PID())
		peak = max(peak, now.resident)
		return time.Now().After(end), err
	}); err != nil {
		return 0, err
	}
	return peak - before.resident, errors.Join(f.verify(ctx, firstImage), f.retire(ctx))
}
