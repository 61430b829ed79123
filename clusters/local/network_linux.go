package local

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"strconv"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"

	"github.com/gatematrix/gatematrix/matrix"
)

// These addresses exist only inside a cluster's own network namespaces.
const (
	firstAddress  = "10.77.0.1"
	secondAddress = "10.77.0.2"
	// apiServiceAddress is that of the Service "kubernetes": the first of its range.
	apiServiceAddress = "10.96.0.1"
	// podRanges covers those of both nodes.
	podRanges = "10.88.0.0/15"
	// apiProxyPort is where the other components reach the API server: see apiProxy.
	apiProxyPort = "6444"
)

// loopback is the address of a component as seen from its own node.
func loopback(component matrix.Component) string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(component.Info().Port))
}

// inNetwork runs f on a thread that is in the node's network namespace. The
// sockets that f opens stay in it.
func (n *node) inNetwork(f func() error) error {
	done := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		home, err := netns.Get()
		if err != nil {
			done <- fmt.Errorf("open this process's network namespace: %w", err)
			return
		}
		defer func() { _ = home.Close() }()
		if err := netns.Set(netns.NsHandle(n.network.Fd())); err != nil {
			done <- fmt.Errorf("enter the network of %s: %w", n.name, err)
			return
		}
		done <- f()
		if netns.Set(home) == nil { // Otherwise the thread ends with the goroutine.
			runtime.UnlockOSThread()
		}
	}()
	return <-done
}

// dial needs an IP address: for a name, the dialer would use other threads.
func (n *node) dial(ctx context.Context, address string) (conn net.Conn, err error) {
	err = n.inNetwork(func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp4", address)
		return err
	})
	return conn, err
}

// connect gives each node its address and a route to the other's pods. A lone
// node holds both ends of the link.
func connect(nodes []*node) error {
	first, last := nodes[0], nodes[len(nodes)-1]
	links := []string{"eth0", "eth1"}
	err := first.inNetwork(func() error {
		veth := netlink.NewVeth(netlink.NewLinkAttrs())
		veth.Name, veth.PeerName, veth.PeerNamespace = links[0], links[1], netlink.NsFd(last.network.Fd())
		return netlink.LinkAdd(veth)
	})
	if err == nil {
		err = last.inNetwork(func() error { return setLinkUp(links[1], "") })
	}
	for i, n := range nodes {
		if err == nil {
			err = n.inNetwork(func() error { return configure(links[i], n, nodes) })
		}
	}
	if err != nil {
		return fmt.Errorf("set up the nodes' network: %w", err)
	}
	return nil
}

func configure(link string, n *node, nodes []*node) error {
	if err := setLinkUp("lo", ""); err != nil {
		return err
	}
	if err := setLinkUp(link, n.address); err != nil {
		return err
	}
	for _, other := range nodes {
		if other == n {
			continue
		}
		pods, err := netlink.ParseIPNet(other.podRange)
		if err != nil {
			return err
		}
		if err := netlink.RouteAdd(&netlink.Route{Dst: pods, Gw: net.ParseIP(other.address)}); err != nil {
			return err
		}
	}
	return nil
}

// setLinkUp brings a link up, with an address unless that is empty.
func setLinkUp(name, address string) error {
	link, err := netlink.LinkByName(name)
	if err != nil {
		return err
	}
	if address != "" {
		subnet := &net.IPNet{IP: net.ParseIP(address), Mask: net.CIDRMask(24, 32)}
		if err := netlink.AddrAdd(link, &netlink.Addr{IPNet: subnet}); err != nil {
			return err
		}
	}
	return netlink.LinkSetUp(link)
}
