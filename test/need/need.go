// Package need says what a test does without a tool that it needs. On a developer's machine it is skipped.
// With CI=true it fails, so that no run passes by testing less.
package need

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// T is a test of package testing or of Ginkgo.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Missing ends a test that lacks something, for the given reason.
func Missing(t T, what string, reason error) {
	t.Helper()
	if inCI, _ := strconv.ParseBool(os.Getenv("CI")); inCI {
		t.Fatalf("this test needs %s, which must not be missing in CI: %v", what, reason)
		return
	}
	t.Skipf("this test needs %s: %v", what, reason)
}

// Program gives the path of a program that is in the folder, or else on the PATH.
func Program(t T, folder, name string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(folder, name))
	if err != nil {
		if path, err = exec.LookPath(name); err != nil {
			Missing(t, name, err)
		}
	}
	return path
}

// PostgresPrograms gives the folder of PostgreSQL's programs: PG_BIN, else the newest of Debian's, else one on the PATH.
func PostgresPrograms(t T) string {
	t.Helper()
	debian, _ := filepath.Glob("/usr/lib/postgresql/??/bin") // The pattern is well formed.
	debian = append([]string{""}, debian...)
	return filepath.Dir(Program(t, cmp.Or(os.Getenv("PG_BIN"), debian[len(debian)-1]), "initdb"))
}

// Postgres leaves a test to the run that has a shared server. It may do so only if that run is possible.
func Postgres(t T) {
	t.Helper()
	if os.Getenv("CONVOY_TEST_POSTGRES") == "" {
		PostgresPrograms(t)
		t.Skipf("this test runs under make test-postgres")
	}
}
