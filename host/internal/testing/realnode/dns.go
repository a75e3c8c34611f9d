//go:build linux

package realnode

import (
	"context"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/net/dns/dnsmessage"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const clusterDomain = "cluster.local"

// serveDNS answers the pods' queries for HOST.SERVICE.NAMESPACE.svc.cluster.local, the name by which
// the members of a StatefulSet find each other. It serves as long as the process runs.
func (n *Node) serveDNS(ctx context.Context) error {
	conn, err := new(net.ListenConfig).ListenPacket(ctx, "udp", netip.AddrPortFrom(network.Address, 53).String())
	if err != nil {
		return err
	}
	go func() {
		for buffer := make([]byte, 4096); ; {
			size, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			var query dnsmessage.Message
			if query.Unpack(buffer[:size]) != nil || len(query.Questions) != 1 {
				continue
			}
			if packet, err := n.answer(ctx, query.ID, query.Questions[0]).Pack(); err == nil {
				_, _ = conn.WriteTo(packet, from) // A client that gets no answer asks again.
			}
		}
	}()
	return nil
}

func (n *Node) answer(ctx context.Context, id uint16, question dnsmessage.Question) *dnsmessage.Message {
	reply := &dnsmessage.Message{
		Header:    dnsmessage.Header{ID: id, Response: true, Authoritative: true},
		Questions: []dnsmessage.Question{question},
	}
	switch address, err := n.lookUp(ctx, question.Name.String()); {
	case err != nil:
		reply.RCode = dnsmessage.RCodeServerFailure
	case !address.IsValid():
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: address.As4()},
		}}
	}
	return reply
}

// lookUp returns the address of a Service's ready endpoint, or the zero address if there is none.
func (n *Node) lookUp(ctx context.Context, name string) (netip.Addr, error) {
	name, inCluster := strings.CutSuffix(name, ".svc."+clusterDomain+".")
	labels := strings.Split(name, ".")
	if !inCluster || len(labels) != 3 {
		return netip.Addr{}, nil
	}
	host, service, namespace := labels[0], labels[1], labels[2]
	list, err := n.Client.DiscoveryV1().EndpointSlices(namespace).
		List(ctx, metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service})
	if err != nil {
		return netip.Addr{}, err
	}
	for _, slice := range list.Items {
		for _, e := range slice.Endpoints {
			if e.Hostname != nil && *e.Hostname == host && (e.Conditions.Ready == nil || *e.Conditions.Ready) {
				return netip.ParseAddr(e.Addresses[0])
			}
		}
	}
	return netip.Addr{}, nil
}
