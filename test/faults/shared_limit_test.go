package faults

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/rig"
)

const fleet = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: fleet}, spec: {upstreams: [{name: nodes, mcp: {url: "http://nodes.invalid"}}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: restart}, spec: {station: fleet, cognitive: {objective: restart}, input: {type: object},
  immediate: true, limits: [{max: 3, per: 1h}], kinds: [{name: restart}], submit: [{name: restart, tool: restart}]}}`

func TestRoomsThatRaceForARateLimitSendExactlyItsMaximum(t *testing.T) {
	for name, killed := range map[string]bool{"undisturbed": false, "with a kill -9 in the middle": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tools := rig.ServeTools(t, false, "restart")
			config := rig.Config{Resources: fleet, Store: storetest.Location(t), Upstreams: map[string]string{"nodes": tools.URL}}
			replicas := []*rig.Replica{rig.Run(t, config), rig.Run(t, config)}
			race := func(round string) {
				var group sync.WaitGroup
				for room := range 64 {
					group.Go(func() {
						_, _ = replicas[room%2].Call(rig.Request{Room: fmt.Sprint(round, room), Tool: "restart", Args: rig.Object{}})
					})
				}
				group.Wait()
			}
			if killed {
				// Each call stays in flight, and both replicas are killed once the last rate limit slot is taken.
				tools.Intercept(func(rig.Call) http.HandlerFunc { return rig.Hang })
				var killer sync.WaitGroup
				killer.Go(func() {
					_ = rig.Await("three calls", func() bool { return len(tools.Writes()) >= 3 })
					replicas[0].Kill()
					replicas[1].Kill()
				})
				race("before")
				killer.Wait()
				tools.Intercept(func(rig.Call) http.HandlerFunc { return nil })
				rig.Must(t, replicas[0].Start())
				rig.Must(t, replicas[1].Start())
			}
			race("after")
			answer, err := replicas[0].Call(rig.Request{Room: "last", Tool: "restart", Args: rig.Object{}})
			if sent := len(tools.Writes()); sent != 3 || err != nil || answer.Refusal == nil || answer.Refusal.Code != "RateLimited" {
				t.Errorf("%d calls were sent, and one more got %s, %v", sent, answer.Raw, err)
			}
		})
	}
}
