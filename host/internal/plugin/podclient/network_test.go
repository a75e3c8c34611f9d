package podclient

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// outcome returns a result as text: its value, or else its error.
func outcome(value any, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprintf("<%v>", value)
}

func wantPart(t *testing.T, what, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%s gives %q, want %q", what, got, part)
	}
}

// This test dials nothing.
func TestWhichAddressesGetRequests(t *testing.T) {
	const special, outside = "loopback, link-local or not unicast", "outside the manager's --pod-network"
	cases := []struct {
		network, ip string
		hostNetwork bool
		want        string
	}{
		{"", "192.0.2.7", false, "<192.0.2.7:80>"},
		{"", "2001:db8::7", false, "<[2001:db8::7]:80>"},
		{"", "::ffff:192.0.2.7", false, "<192.0.2.7:80>"},
		{"", "192.0.2.7", true, "hostNetwork"},
		{"", "", false, "no IP address"},
		{"", "db.example", false, "no IP address"},
		{"", "fe80::7%eth0", false, "no IP address"},
		{"192.0.2.0/24", "192.0.2.7", true, "<192.0.2.7:80>"},
		{"192.0.2.0/24", "198.51.100.7", false, outside},
		{"192.0.2.0/24", "::ffff:198.51.100.7", false, outside},
		{"192.0.2.9/24 2001:db8::/32", "2001:db8::7", false, "<[2001:db8::7]:80>"},
		{"127.1.0.0/16", "127.1.0.7", false, "<127.1.0.7:80>"},
		{"127.1.0.0/16", "127.0.0.1", false, special},
		{"169.254.7.0/24", "169.254.7.7", false, "<169.254.7.7:80>"},
		{"224.0.0.0/4", "224.0.0.7", false, special},
	}
	check := func(cidrs, ip string, hostNetwork bool, want string) {
		network, err := ParseNetwork(strings.Fields(cidrs))
		if err != nil {
			t.Fatal(err)
		}
		pod := &corev1.Pod{Spec: corev1.PodSpec{HostNetwork: hostNetwork}, Status: corev1.PodStatus{PodIP: ip}}
		wantPart(t, ip+" in "+cidrs, outcome(network.address(pod, intstr.FromInt32(80))), want)
	}
	for _, c := range cases {
		check(c.network, c.ip, c.hostNetwork, c.want)
	}
	for _, ip := range []string{"127.0.0.1", "127.9.9.9", "169.254.7.7", "0.0.0.0", "224.0.0.7", "255.255.255.255"} {
		for _, cidrs := range []string{"", "0.0.0.0/0 ::/0"} {
			check(cidrs, ip, false, special)
			check(cidrs, "::ffff:"+ip, false, special)
		}
	}
	for _, ip := range []string{"::1", "::", "fe80::7", "ff02::7"} {
		check("", ip, false, special)
		check("::/0", ip, false, special)
	}
	for _, cidr := range []string{"", "192.0.2.7", "192.0.2.0/33", "::ffff:192.0.2.0/120"} {
		wantPart(t, cidr, outcome(ParseNetwork([]string{cidr})), "is not a CIDR")
	}
}

func TestAPodThatEndsGetsNoRequest(t *testing.T) {
	for name, end := range map[string]func(*corev1.Pod){
		"succeeded": func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded },
		"failed":    func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed },
		"deleted":   func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{} },
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{PodIP: "192.0.2.7"}}
		end(pod)
		wantPart(t, name, outcome(Network{}.address(pod, intstr.FromInt32(80))), "has finished or is being deleted")
	}
}

func TestPorts(t *testing.T) {
	pod := &corev1.Pod{Spec: corev1.PodSpec{
		InitContainers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "sidecar", ContainerPort: 1}}}},
		Containers: []corev1.Container{{}, {Ports: []corev1.ContainerPort{
			{Name: "dns", ContainerPort: 53, Protocol: corev1.ProtocolUDP}, {Name: "api", ContainerPort: 2},
		}}},
	}}
	for port, want := range map[string]string{
		"api": "<2>", "sidecar": "<1>", "65535": "<65535>",
		"dns": "no TCP port named dns", "0": "from 1 to 65535", "65536": "from 1 to 65535", "a:b": "from 1 to 65535",
	} {
		wantPart(t, port, outcome(portOf(pod, intstr.Parse(port))), want)
	}
}
