//go:build linux

package rig

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Standby starts a streaming replica of the server, and makes it the server's synchronous standby. It runs until
// the test ends.
func (p *Postgres) Standby(t testing.TB) *Postgres {
	t.Helper()
	standby := newPostgres(t, p.password)
	if err := standby.command("pg_basebackup", "-d", p.URL, "-R", "-c", "fast", "-N").Run(); err != nil {
		t.Fatalf("pg_basebackup: %v\n%s", err, standby.output.String())
	}
	Must(t, standby.Start())
	Must(t, p.Set("synchronous_standby_names", "*"))
	Must(t, p.Await(`SELECT count(*) = 1 FROM pg_stat_replication WHERE sync_state = 'sync'`))
	return standby
}

// Promote makes a standby the primary.
func (p *Postgres) Promote() error { return p.Await(`SELECT NOT pg_is_in_recovery() OR pg_promote()`) }

// MultiHostURL returns a URL that lists both this server and other, as is usual for a primary and its standby.
func (p *Postgres) MultiHostURL(other *Postgres) string {
	return strings.Replace(p.URL, ":"+p.port+"/", ":"+p.port+",127.0.0.1:"+other.port+"/", 1)
}

// Set changes a setting of the running server.
func (p *Postgres) Set(name, value string) error {
	if _, err := p.QueryBool(fmt.Sprintf(`ALTER SYSTEM SET %s = '%s'`, name, value)); err != nil {
		return err
	}
	return p.Await(fmt.Sprintf(`SELECT pg_reload_conf() AND current_setting('%s') = '%s'`, name, value))
}

// QueryBool runs a statement in a new session, and reports whether its first row is true.
func (p *Postgres) QueryBool(statement string) (bool, error) {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, p.URL)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, statement) // CollectRows reports its error.
	all, err := pgx.CollectRows(rows, pgx.RowTo[bool])
	return len(all) > 0 && all[0], err
}

// Await repeats a query until it returns true.
func (p *Postgres) Await(query string) error {
	var failure error
	if err := Await(query, func() (done bool) {
		done, failure = p.QueryBool(query)
		return done || failure != nil
	}); err != nil {
		return err
	}
	return failure
}
