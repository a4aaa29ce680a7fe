//go:build linux

// Package rig runs real `convoy run` processes, with a tool server that records what reaches it and
// a PostgreSQL server, for tests and benchmarks to break and measure. All of it listens on loopback.
//
// A package that uses it calls Main from its TestMain.
package rig

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"convoy.dev/convoy/test/loopback"
)

// Timeout limits every wait. It is far more than a heavily loaded machine needs.
const Timeout = 2 * time.Minute

const command = "convoy.dev/convoy/cmd/convoy"

var buildFolder string

// Main runs the tests, and removes the binary that they built.
func Main(m *testing.M) {
	m.Run()
	if buildFolder != "" {
		_ = os.RemoveAll(buildFolder)
	}
}

var build = sync.OnceValues(func() (binary string, err error) {
	if binary = os.Getenv("CONVOY_TEST_BINARY"); binary != "" {
		return binary, nil
	}
	if buildFolder, err = os.MkdirTemp("", "convoy-rig"); err != nil {
		return "", err
	}
	binary = filepath.Join(buildFolder, "convoy")
	if output, err := exec.Command("go", "build", "-o", binary, command).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building convoy: %w\n%s", err, output)
	}
	// go test reuses a cached result unless a file that the test read has changed, so read the binary's source
	// folders.
	folders, err := exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", command).Output()
	for folder := range strings.Lines(string(folders)) {
		_, _ = os.ReadDir(strings.TrimSpace(folder))
	}
	return binary, err
})

// Binary returns the path of convoy. It is CONVOY_TEST_BINARY if that is set, and otherwise is built once from
// this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	Must(t, err)
	return binary
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Await polls until a condition holds.
func Await(what string, done func() bool) error {
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > Timeout {
			return fmt.Errorf("waited %s for %s", Timeout, what)
		}
	}
	return nil
}

// Address reserves a loopback address that stays free for its server across restarts.
func Address(t testing.TB) string {
	t.Helper()
	address, err := loopback.Reserve()
	Must(t, err)
	return address.String()
}

// PeakRSS returns the peak resident memory of a running process in bytes, or 0 once it has exited.
func PeakRSS(pid int) int64 { return statusBytes(pid, "VmHWM") }

// AnonRSS returns the resident anonymous memory of a running process in bytes, or 0 once it has exited. It leaves
// out the pages of the binary, which processes share and the kernel can drop.
func AnonRSS(pid int) int64 { return statusBytes(pid, "RssAnon") }

func statusBytes(pid int, field string) (size int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, value, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(value, &size)
	return size << 10
}

// CPUTime returns the CPU time that a running process has used, with a resolution of 10 ms.
func CPUTime(pid int) time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	const user, system, tick = 11, 12, 10 * time.Millisecond // Fields after the name, as proc_pid_stat(5) lists them.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= system {
		return 0
	}
	var inUser, inSystem time.Duration
	_, _ = fmt.Sscan(fields[user]+" "+fields[system], &inUser, &inSystem)
	return (inUser + inSystem) * tick
}
