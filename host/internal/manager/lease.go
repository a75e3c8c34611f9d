package manager

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LeaseOptions configure leader election. The zero value means DefaultLease.
type LeaseOptions struct {
	// Duration is how long a standby waits after the leader's last renewal.
	Duration time.Duration
	// RenewDeadline is how long the leader tries to renew before it stops.
	RenewDeadline time.Duration
	// RetryPeriod is the time between tries to take or renew the Lease.
	RetryPeriod time.Duration
}

// DefaultLease has the timing of Kubernetes' own controllers.
var DefaultLease = LeaseOptions{
	Duration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
}

// Validate refuses a timing under which two managers could write at once. Its
// errors name the flags of "tack manager".
func (o LeaseOptions) Validate() error {
	switch {
	case o.Duration <= 0 || o.RenewDeadline <= 0 || o.RetryPeriod <= 0:
		return errors.New("--leader-elect-lease-duration, --leader-elect-renew-deadline " +
			"and --leader-elect-retry-period must be above zero")
	case o.Duration%time.Second != 0:
		// A standby goes by the stored value, which would be rounded down.
		return fmt.Errorf("--leader-elect-lease-duration: a Lease cannot hold %s; use whole seconds", o.Duration)
	case float64(o.RenewDeadline) <= leaderelection.JitterFactor*float64(o.RetryPeriod):
		return fmt.Errorf("--leader-elect-renew-deadline (%s) must be more than %v times "+
			"--leader-elect-retry-period (%s)",
			o.RenewDeadline, leaderelection.JitterFactor, o.RetryPeriod)
	case o.Duration-o.RenewDeadline <= o.RetryPeriod:
		// The deadline starts one period after the last renewal.
		return fmt.Errorf("--leader-elect-lease-duration (%s) must be more than --leader-elect-renew-deadline (%s) "+
			"plus --leader-elect-retry-period (%s), or a standby could take over while the leader still writes",
			o.Duration, o.RenewDeadline, o.RetryPeriod)
	}
	return nil
}

// newLock returns this manager's lock on the Lease. Its client has no rate
// limit, because a busy leader could otherwise fail to renew in time.
func newLock(config *rest.Config, options Options) (resourcelock.Interface, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, options.SystemNamespace, LeaseName,
		resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}, unlimited(config),
		options.Lease.RenewDeadline)
}

// giveUpLease frees the Lease if this manager holds it. The manager must have
// stopped. client-go's ReleaseOnCancel is not used, because it also runs after
// a failed renewal, while the controllers keep writing for longer than the
// Lease lasts.
func giveUpLease(ctx context.Context, lock resourcelock.Interface) error {
	// A renewal that was cancelled may still reach the server, and cause a
	// conflict.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := lock.Get(ctx)
		if err != nil || record.HolderIdentity != lock.Identity() {
			return client.IgnoreNotFound(err)
		}
		record.HolderIdentity, record.LeaseDurationSeconds = "", 1
		return lock.Update(ctx, *record)
	})
}
