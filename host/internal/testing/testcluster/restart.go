package testcluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CodeLost is the Code of a write that the API server was killed before answering. The
// write may have been stored.
const CodeLost = -1

// RestartAPIServer kills the API server, starts another at the same address, and
// returns once that is ready. Every watch breaks, and most have to list again.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	old := c.unmonitor(apiServer)
	if old == nil {
		return errors.New("the API server is being restarted already")
	}
	err := errors.Join(old.Kill(), c.audit.abandon())
	if err == nil {
		err = c.startComponent(apiServer, old.cmd.Path, old.cmd.Args[1:]...)
	}
	if err != nil {
		return fmt.Errorf("restart the API server: %w", err)
	}
	if err := c.awaitAPIServer(ctx); err != nil {
		return err
	}
	return c.restartKubelets(ctx)
}

// restartKubelets makes up for kwok, which unlike a kubelet never repeats a write
// whose connection broke. A new kwok looks at every pod afresh, except one that the
// old had stopped and not yet deleted.
func (c *Cluster) restartKubelets(ctx context.Context) error {
	old := c.unmonitor(kwok)
	if old == nil {
		return nil
	}
	if err := old.Kill(); err != nil {
		return err
	}
	pods, err := c.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Status.Message == messagePodStopped {
			now := metav1.DeleteOptions{
				GracePeriodSeconds: new(int64),
				Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
			}
			err := c.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, now)
			if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
				return err
			}
		}
	}
	return c.startComponent(kwok, old.cmd.Path, old.cmd.Args[1:]...)
}

// unmonitor removes a component, so that Err ignores its exit, and returns the component or nil.
func (c *Cluster) unmonitor(name string) *Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.components, func(p *Process) bool { return p.name == name })
	if i < 0 {
		return nil
	}
	component := c.components[i]
	c.components = slices.Delete(c.components, i, i+1)
	return component
}
