package tools

import (
	"fmt"
	"slices"
	"time"
)

const (
	// A node runs oldRelease at first, and newRelease after a restart.
	oldRelease, newRelease = "1.0", "1.1"
	bootTime               = 1500 * time.Millisecond
)

type node struct {
	Name    string `json:"node"`
	Pool    string `json:"pool"`
	Release string `json:"release"`
	Drained bool   `json:"drained"`
	Ready   bool   `json:"ready"`

	// hangsOn is a release with which the node never becomes ready.
	hangsOn  string
	bootedAt time.Time
}

func (n *node) boot(release string) { n.Release, n.bootedAt = release, time.Now() }

func (n *node) checked() *node {
	n.Ready = n.Release != n.hangsOn && time.Since(n.bootedAt) >= bootTime
	return n
}

type nodeRef struct {
	Node string `json:"node"`
}

type fleet struct {
	nodes map[string]*node
	pages int
}

func runbook(s *server) {
	f := &fleet{nodes: map[string]*node{}}
	for pool, names := range map[string][]string{"staging": {"stage-1", "stage-2"}, "edge": {"edge-1", "edge-2", "edge-3"}, "production": {"prod-1"}} {
		for _, name := range names {
			f.nodes[name] = &node{Name: name, Pool: pool, Release: oldRelease}
		}
	}
	f.nodes["edge-2"].hangsOn = newRelease

	read(s, "list_nodes", "The names of the nodes in a pool.", f.list)
	read(s, "get_node", "One node.", f.change(func(*node) {}))
	write(s, "drain_node", "Moves the work off a node.", f.change(func(n *node) { n.Drained = true }))
	write(s, "uncordon_node", "Lets a node take work again.", f.change(func(n *node) { n.Drained = false }))
	write(s, "restart_node", "Restarts a node with the latest release. It takes a moment to become ready.", f.restart)
	write(s, "roll_back_node", "Restarts a node with an earlier release.", f.rollBack)
	write(s, "page_on_call", "Pages the engineer who is on call.", f.page)
}

type poolRef struct {
	Pool string `json:"pool" jsonschema:"staging, edge or production"`
}

func (f *fleet) list(in poolRef) (any, error) {
	var names []string
	for name, n := range f.nodes {
		if n.Pool == in.Pool {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil, fmt.Errorf("there is no pool %q", in.Pool)
	}
	slices.Sort(names)
	return map[string]any{"nodes": names}, nil
}

func (f *fleet) change(change func(*node)) func(nodeRef) (any, error) {
	return func(in nodeRef) (any, error) {
		n, err := find(f.nodes, "node", in.Node)
		if err != nil {
			return nil, err
		}
		change(n)
		return n.checked(), nil
	}
}

func (f *fleet) restart(in nodeRef) (any, error) {
	n, err := find(f.nodes, "node", in.Node)
	if err != nil {
		return nil, err
	}
	previous := n.Release
	n.boot(newRelease)
	return map[string]string{"node": n.Name, "release": n.Release, "previous_release": previous}, nil
}

type rollback struct {
	nodeRef
	Release string `json:"release"`
}

func (f *fleet) rollBack(in rollback) (any, error) {
	return f.change(func(n *node) { n.boot(in.Release) })(in.nodeRef)
}

type page struct {
	Summary string `json:"summary" jsonschema:"what went wrong, and the state in which it leaves the node"`
}

func (f *fleet) page(page) (any, error) {
	f.pages++
	return map[string]string{"page": fmt.Sprint("page-", f.pages)}, nil
}
