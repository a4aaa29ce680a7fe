//go:build linux

package faults

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/rig"
)

var released = flag.String("released", "", "a convoy binary of the last release, to run beside this one")

func TestAReleasedReplicaAndANewOneShareAStore(t *testing.T) {
	if *released == "" {
		t.Skip("run make test-upgrade")
	}
	s := openShop(t, rig.RunPostgres(t).URL, false).withShortTimeout()
	config := s.config
	config.Binary = *released
	old := rig.Run(t, config)

	// The rollout begins while the old replica has one staged order, and another whose charge is in flight.
	staged, cut := s.staged("staged", old), s.staged("cut", old)
	crashed := s.during("charge", old.Kill)
	callAsync(old, cut)
	await(t, crashed)
	current := s.replica()
	rig.Must(t, old.Start())

	var rooms errgroup.Group
	rooms.SetLimit(16)
	for _, request := range []rig.Request{staged, cut} {
		rooms.Go(func() error { return s.agent(request.Room, old, current).finish(request) })
	}
	for n := range 100 {
		rooms.Go(func() error {
			a := s.agent(fmt.Sprint("room-", n), old, current)
			request, err := a.stage()
			if err == nil {
				err = a.finish(request)
			}
			if err != nil {
				return err
			}
			return a.refundTwice()
		})
	}
	rig.Must(t, rooms.Wait())
	if counts := s.audit(current); counts.writes != 102*len(steps)+100 {
		t.Errorf("%+v", counts)
	}
	log, err := current.Log()
	rig.Must(t, err)
	if !slices.ContainsFunc(log, func(entry protocol.LogEntry) bool { return strings.Contains(entry.Error, "decoding the room") }) {
		t.Error("the old replica never met a room of the new format")
	}
}
