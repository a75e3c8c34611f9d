package testcluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
)

// Ports come from below the range that kernels use for outgoing connections and
// for port 0, so neither can take one before its server has started.
const firstPort, lastPort = 20000, 29999

// port is a loopback TCP port that no other cluster on this machine will pick.
// The reservation is the UDP port of the same number: it does not get in the
// server's way, and the kernel releases it however this process ends.
type port struct {
	address     string
	reservation net.PacketConn
}

func reservePort(ctx context.Context) (p *port, err error) {
	for range 200 {
		p, err = reserve(ctx, fmt.Sprintf("127.0.0.1:%d", firstPort+rand.N(lastPort-firstPort+1)))
		if err == nil {
			return p, nil
		}
	}
	return nil, fmt.Errorf("found no free port from %d to %d: %w", firstPort, lastPort, err)
}

func reserve(ctx context.Context, address string) (*port, error) {
	var config net.ListenConfig
	reservation, err := config.ListenPacket(ctx, "udp", address)
	if err != nil {
		return nil, err
	}
	listener, err := config.Listen(ctx, "tcp", address)
	if err == nil {
		err = listener.Close()
	}
	if err != nil {
		return nil, errors.Join(err, reservation.Close())
	}
	return &port{address: address, reservation: reservation}, nil
}

func (p *port) release() error {
	return p.reservation.Close()
}

// ReserveAddress returns a loopback address for a server, which no other cluster
// picks before this one stops. Calls must not overlap.
func (c *Cluster) ReserveAddress(ctx context.Context) (string, error) {
	port, err := reservePort(ctx)
	if err != nil {
		return "", err
	}
	c.ports = append(c.ports, port)
	return port.address, nil
}

// The pod network 127.N.0.0/16 belongs to the cluster that has reserved port podNetworkPorts+N.
// 127.0.0.0/16 is left to the machine's own servers.
const podNetworkPorts, podNetworks = 19000, 254

// reservePodNetwork sets PodNetwork.
func (c *Cluster) reservePodNetwork(ctx context.Context) (err error) {
	for _, i := range rand.Perm(podNetworks) {
		var p *port
		if p, err = reserve(ctx, fmt.Sprintf("127.0.0.1:%d", podNetworkPorts+i+1)); err == nil {
			c.ports = append(c.ports, p)
			c.PodNetwork = netip.PrefixFrom(netip.AddrFrom4([4]byte{127, byte(i + 1)}), 16)
			return nil
		}
	}
	return fmt.Errorf("all %d pod networks are taken; stop some test clusters: %w", podNetworks, err)
}
