package demo_test

import "testing"

func TestRunbookRestartsThreeNodesAnHour(t *testing.T) {
	c, staging := converse(t, "runbook"), args{"node": "stage-1"}
	c.refused("restart_node", args{}, "missing property 'node'") // The skill takes its schema from the tool server.
	for range 3 {
		c.refused("restart_node", staging, "not drained")
		c.call("drain_node", staging)
		c.call("restart_node", staging)
		c.call("uncordon_node", staging)
		c.received(`drain_node {"node":"stage-1"}`, `restart_node {"node":"stage-1"}`, `uncordon_node {"node":"stage-1"}`)
	}
	c.call("drain_node", staging)
	c.refused("restart_node", staging, "limited to 3 in 1h")
}
