// Package need handles tests whose required tool is missing. Such a test is skipped on a developer's machine. With
// CI=true it fails, so that CI cannot pass by running fewer tests.
package need

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// T is the part of a test that both package testing and Ginkgo provide.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Missing skips or fails a test because what is missing.
func Missing(t T, what string, reason error) {
	t.Helper()
	if inCI, _ := strconv.ParseBool(os.Getenv("CI")); inCI {
		t.Fatalf("this test needs %s, which must not be missing in CI: %v", what, reason)
		return
	}
	t.Skipf("this test needs %s: %v", what, reason)
}

// Program returns the path of a program in the folder, or else on the PATH.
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

// PostgresPrograms returns the folder of PostgreSQL's programs. It tries PG_BIN, or Debian's newest version if
// that is not set, and then the PATH.
func PostgresPrograms(t T) string {
	t.Helper()
	debian, _ := filepath.Glob("/usr/lib/postgresql/??/bin") // The pattern is well formed.
	debian = append([]string{""}, debian...)
	return filepath.Dir(Program(t, cmp.Or(os.Getenv("PG_BIN"), debian[len(debian)-1]), "initdb"))
}

// Postgres skips the test unless a shared PostgreSQL server is configured, as it is under make test-postgres. If
// PostgreSQL is not installed, that run is impossible too, so it calls Missing instead.
func Postgres(t T) {
	t.Helper()
	if os.Getenv("CONVOY_TEST_POSTGRES") == "" {
		PostgresPrograms(t)
		t.Skipf("this test runs under make test-postgres")
	}
}
