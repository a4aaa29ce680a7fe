//go:build linux

package faults

import (
	"syscall"
	"testing"
	"time"

	"convoy.dev/convoy/test/rig"
)

func TestASlowSubmitIsAnsweredAfterTheShutdownTimeout(t *testing.T) {
	t.Parallel()
	const longerThanShutdownTimeout = 25 * time.Second
	s := newShop(t)
	replica := s.replica()
	submit := s.staged(room, replica)
	s.during("reserve", func() { replica.Signal(syscall.SIGTERM); time.Sleep(longerThanShutdownTimeout) })
	expectCalls(t, call(t, replica, submit), sent, sent, sent)
	rig.Must(t, replica.Wait())
}
