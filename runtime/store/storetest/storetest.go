// Package storetest gives each test an empty store: SQLite by default, or PostgreSQL under make test-postgres.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"convoy.dev/convoy/runtime/store"
)

// Postgres returns the URL of the server that tests may use, or "".
func Postgres() string { return os.Getenv("CONVOY_TEST_POSTGRES") }

// Location returns the location of a new, empty store.
func Location(t testing.TB) string {
	t.Helper()
	if Postgres() == "" {
		return filepath.Join(t.TempDir(), "store.db")
	}
	address, err := url.Parse(Postgres())
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	execute(t, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { execute(t, "DROP SCHEMA "+schema+" CASCADE") })
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

func execute(t testing.TB, statement string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, Postgres())
	if err == nil {
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, statement)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// New opens a new, empty store, and closes it when the test ends.
func New(t testing.TB) *store.Store {
	t.Helper()
	return Open(t, Location(t), "test")
}

// Open opens a station's store, and closes it when the test ends.
func Open(t testing.TB, location, station string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), location, station)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}
