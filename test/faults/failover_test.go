//go:build linux

package faults

import (
	"net/http"
	"testing"

	"convoy.dev/convoy/test/rig"
)

// replicated returns a shop on a primary that by default does not wait for its synchronous standby.
func replicated(t *testing.T) (s *shop, primary, standby *rig.Postgres) {
	primary = rig.RunPostgres(t)
	rig.Must(t, primary.Set("synchronous_commit", "local"))
	standby = primary.Standby(t)
	return openShop(t, standby.MultiHostURL(primary), false), primary, standby
}

func awaitReadiness(t *testing.T, replica *rig.Replica, want bool) {
	t.Helper()
	rig.Must(t, rig.Await("/readyz to change", func() bool {
		_, err := replica.Admin(http.MethodGet, "/readyz", nil)
		return (err == nil) == want
	}))
}

func TestAGatewayFollowsAFailoverAndSendsNothingTwice(t *testing.T) {
	t.Parallel()
	s, primary, standby := replicated(t)
	replica := s.replica()
	submit := s.staged(room, replica)
	crashed := s.during("charge", primary.Crash)
	answered := callAsync(replica, submit)
	await(t, crashed)

	if _, err := replica.Admin(http.MethodGet, "/readyz", nil); err == nil {
		t.Error("the gateway is ready with only a read-only standby")
	}
	if answer := call(t, replica, refund("other")); answer.Refusal == nil {
		t.Errorf("a write with no primary got %s", answer.Raw)
	}
	s.expectWrites("reserve", "charge")

	rig.Must(t, standby.Promote())
	awaitReadiness(t, replica, true)
	<-answered
	s.finishAndAudit(submit, replica)
	s.expectWrites(steps...)
}

// PostgreSQL makes a commit visible if its wait for the standby is cancelled, although a failover would lose it.
func TestNoWriteIsSentBeforeTheStandbyHasItsIntent(t *testing.T) {
	t.Parallel()
	const waiting = `FROM pg_stat_activity WHERE wait_event = 'SyncRep'`
	for name, cancel := range map[string]string{"the gateway's own timeout": "", "an admin": `SELECT pg_cancel_backend(pid) ` + waiting} {
		t.Run("when the wait is cancelled by "+name, func(t *testing.T) {
			t.Parallel()
			s, primary, standby := replicated(t)
			replica := s.replica()
			s.agent(room).acknowledge("refund", "")
			standby.Crash()
			answered := callAsync(replica, refund(room)) // It locks no lookup, so its first commit is its intent.
			rig.Must(t, rig.Await("the write to give up", func() bool {
				if cancel != "" {
					_, _ = primary.QueryBool(cancel) // If it fails, the gateway's timeout does the same.
				}
				return len(answered) > 0
			}))
			s.expectWrites()
			awaitReadiness(t, replica, false)

			primary.Crash()
			rig.Must(t, standby.Start())
			rig.Must(t, standby.Promote())
			awaitReadiness(t, replica, true)
			s.finishAndAudit(refund(room), replica)
			s.expectWrites("refund")
		})
	}
}

func TestAGatewayLeavesAServerThatHasBecomeReadOnly(t *testing.T) {
	t.Parallel()
	database := rig.RunPostgres(t)
	s := openShop(t, database.URL, false)
	replica := s.replica()
	submit := s.staged(room, replica)
	rig.Must(t, database.Set("default_transaction_read_only", "on"))
	awaitReadiness(t, replica, false)
	rig.Must(t, database.Set("default_transaction_read_only", "off"))
	awaitReadiness(t, replica, true)
	s.finishAndAudit(submit, replica)
}
