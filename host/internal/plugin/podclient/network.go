package podclient

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Network lists the address ranges of the pods that may get requests. The empty Network allows any
// ordinary unicast address, unless the pod uses its node's network.
type Network []netip.Prefix

// ParseNetwork parses the values of --pod-network.
func ParseNetwork(cidrs []string) (Network, error) {
	var network Network
	for _, cidr := range cidrs {
		prefix, err := netip.ParsePrefix(cidr)
		if err != nil || prefix.Addr().Is4In6() {
			return nil, fmt.Errorf("--pod-network: %q is not a CIDR; use a form such as 10.244.0.0/16 or fd00::/56",
				cidr)
		}
		network = append(network, prefix.Masked())
	}
	return network, nil
}

// IsEnding reports whether a pod has finished or is being deleted. Such a pod gets no request,
// because its address may belong to another pod by now.
func IsEnding(pod *corev1.Pod) bool {
	phase := pod.Status.Phase
	return pod.DeletionTimestamp != nil || phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// address returns where a request to a pod goes, or why the pod must get none.
func (n Network) address(pod *corev1.Pod, port intstr.IntOrString) (netip.AddrPort, error) {
	if IsEnding(pod) {
		return netip.AddrPort{}, errors.New("the pod has finished or is being deleted")
	}
	ip, err := netip.ParseAddr(pod.Status.PodIP)
	if err != nil || ip.Zone() != "" {
		return netip.AddrPort{}, errors.New("the pod has no IP address")
	}
	ip = ip.Unmap()
	if err := n.check(ip, pod.Spec.HostNetwork); err != nil {
		return netip.AddrPort{}, err
	}
	number, err := portOf(pod, port)
	return netip.AddrPortFrom(ip, number), err
}

func (n Network) check(ip netip.Addr, hostNetwork bool) error {
	switch {
	case slices.ContainsFunc(n, func(prefix netip.Prefix) bool { return allows(prefix, ip) }):
		return nil
	case !ip.IsGlobalUnicast():
		return fmt.Errorf("the pod's address %s is loopback, link-local or not unicast, "+
			"and the manager's --pod-network does not name that range", ip)
	case len(n) > 0:
		return fmt.Errorf("the pod's address %s is outside the manager's --pod-network", ip)
	case hostNetwork:
		return errors.New("the pod has hostNetwork; list its node's address in the manager's --pod-network")
	}
	return nil
}

// allows reports whether a range admits an address. A loopback or link-local address needs a range
// of its own sort, so that 0.0.0.0/0 opens neither the manager's ports nor a metadata service.
func allows(prefix netip.Prefix, ip netip.Addr) bool {
	return prefix.Contains(ip) && (ip.IsGlobalUnicast() ||
		ip.IsLoopback() && prefix.Addr().IsLoopback() ||
		ip.IsLinkLocalUnicast() && prefix.Addr().IsLinkLocalUnicast())
}

// portOf resolves a port's name among the pod's containers, and then among its init containers,
// which include the sidecars.
func portOf(pod *corev1.Pod, port intstr.IntOrString) (uint16, error) {
	if err := checkPort(port); err != nil {
		return 0, err
	}
	if port.Type == intstr.Int {
		return uint16(port.IntVal), nil
	}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			for _, p := range containers[i].Ports {
				if p.Name == port.StrVal && (p.Protocol == "" || p.Protocol == corev1.ProtocolTCP) {
					return uint16(p.ContainerPort), nil
				}
			}
		}
	}
	return 0, fmt.Errorf("the pod has no TCP port named %s", port.StrVal)
}

func checkPort(port intstr.IntOrString) error {
	if port.Type == intstr.Int && (port.IntVal < 1 || port.IntVal > 65535) ||
		port.Type == intstr.String && len(validation.IsValidPortName(port.StrVal)) > 0 {
		return fmt.Errorf("port: %q must be a number from 1 to 65535 without quotes, or the name of a container's port",
			port.String())
	}
	return nil
}
