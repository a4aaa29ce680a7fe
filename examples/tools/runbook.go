package tools

type node struct {
	Environment string `json:"environment"`
	Drained     bool   `json:"drained"`
	Restarts    int    `json:"restarts"`
}

type nodeRef struct {
	Node string `json:"node"`
}

func runbook(s *server) {
	fleet := map[string]*node{"stage-1": {Environment: "staging"}, "stage-2": {Environment: "staging"}, "prod-1": {Environment: "production"}}
	on := func(change func(*node)) func(nodeRef) (any, error) {
		return func(in nodeRef) (any, error) {
			found, err := find(fleet, "node", in.Node)
			if err == nil {
				change(found)
			}
			return found, err
		}
	}
	read(s, "list_nodes", "Every node, by its name.", func(struct{}) (any, error) { return fleet, nil })
	read(s, "get_node", "One node.", on(func(*node) {}))
	write(s, "drain_node", "Moves the work off a node.", on(func(n *node) { n.Drained = true }))
	write(s, "uncordon_node", "Lets a node take work again.", on(func(n *node) { n.Drained = false }))
	write(s, "restart_node", "Restarts a node, which then takes work again.", on(func(n *node) { n.Restarts, n.Drained = n.Restarts+1, false }))
}
