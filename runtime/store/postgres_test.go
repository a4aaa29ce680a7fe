package store_test

import (
	"crypto/rand"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/need"
)

// postgres returns a new location, and a function that runs statements there.
func postgres(t *testing.T) (location string, execute func(string)) {
	need.Postgres(t)
	g, location := NewWithT(t), storetest.Location(t)
	return location, func(statement string) {
		conn, err := pgx.Connect(t.Context(), location)
		g.Expect(err).To(Succeed())
		defer conn.Close(t.Context())
		g.Expect(conn.Exec(t.Context(), statement)).Error().To(Succeed())
	}
}

func TestReplicasMayStartTogether(t *testing.T) {
	location, _ := postgres(t)
	var group errgroup.Group
	for range 6 {
		group.Go(func() error {
			s, err := store.Open(t.Context(), location, "shop")
			if err != nil {
				return err
			}
			defer s.Close()
			return s.Commit(t.Context(), store.Commit{Log: []*protocol.LogEntry{{}}})
		})
	}
	NewWithT(t).Expect(group.Wait()).To(Succeed())
}

func TestAReplicaKeepsWorkingAfterANewerVersionMigrates(t *testing.T) {
	location, execute := postgres(t)
	running := storetest.Open(t, location, "shop")
	fill(t, running, kiosk, "kept")
	want := contents(t, running, kiosk)
	execute(`ALTER TABLE rooms ADD COLUMN later TEXT NOT NULL DEFAULT ''; INSERT INTO convoy_migrations (version_id, is_applied) VALUES (999, TRUE)`)
	restarted := storetest.Open(t, location, "shop")
	NewWithT(t).Expect([]string{contents(t, running, kiosk), contents(t, restarted, kiosk)}).To(HaveEach(want))
	fill(t, restarted, protocol.RoomKey{Caller: "till", Room: "1"}, "new")
}

func TestAPasswordCanRotate(t *testing.T) {
	location, execute := postgres(t)
	g, role := NewWithT(t), "role_"+strings.ToLower(rand.Text())
	execute(`CREATE ROLE ` + role + ` SUPERUSER LOGIN PASSWORD 'first'`)
	address, err := url.Parse(location)
	g.Expect(err).To(Succeed())
	var current atomic.Value
	use := func(password string) {
		address.User = url.UserPassword(role, password)
		current.Store(address.String() + "\n")
	}
	use("first")
	s, err := store.OpenPostgres(t.Context(), func() (string, error) { return current.Load().(string), nil }, "shop")
	g.Expect(err).To(Succeed())
	defer s.Close()

	execute(`ALTER ROLE ` + role + ` PASSWORD 'second'; SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '` + role + `'`)
	g.Eventually(s.Ping, "1m").WithArguments(t.Context()).Should(MatchError(ContainSubstring("password authentication failed")))
	use("second")
	g.Expect(s.Ping(t.Context())).To(Succeed())
}

func TestSessionsWaitForStandbysAtLeastUntilTheyHaveFlushed(t *testing.T) {
	for given, want := range map[string]string{"off": "on", "local": "on", "remote_write": "on", "remote_apply": "remote_apply"} {
		location, execute := postgres(t)
		s := storetest.Open(t, location+"&synchronous_commit="+given, "shop")
		execute(`ALTER TABLE log ADD CHECK (current_setting('synchronous_commit') = '` + want + `')`)
		NewWithT(t).Expect(s.Commit(t.Context(), store.Commit{Log: []*protocol.LogEntry{{}}})).To(Succeed(), given)
	}
}
