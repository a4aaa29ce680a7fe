//go:build linux

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// The tokens of every replica. On a Station with no auth, CallerToken authenticates as Caller.
const (
	Caller      = "local"
	CallerToken = "the-rig-caller-token"
	AdminToken  = "the-rig-admin-token"
)

// Config configures a replica.
type Config struct {
	// Resources is a station in YAML.
	Resources string
	// Store is a SQLite file or a postgres:// URL.
	Store string
	// Upstreams maps the name of each upstream to its URL.
	Upstreams map[string]string
	// Binary is the convoy binary to run. Defaults to one built from this checkout.
	Binary string
	// Quiet sends the stream of the audit log to the null device.
	Quiet bool
}

// Replica is a `convoy run` process that can be restarted on the same ports.
type Replica struct {
	// Addr and AdminAddr are the addresses of its two ports.
	Addr, AdminAddr string

	binary  string
	file    string
	quiet   bool
	args    []string
	output  syncBuffer
	process atomic.Pointer[process]
}

type process struct {
	*exec.Cmd
	ended chan struct{}
	err   error
}

var crashReport = regexp.MustCompile(`(?m)DATA RACE|^panic: |^fatal error: |a request panicked`)

// Run starts a replica, and kills it when the test ends. The test fails if it has panicked.
func Run(t testing.TB, config Config) *Replica {
	t.Helper()
	file := filepath.Join(t.TempDir(), "station.yaml")
	Must(t, os.WriteFile(file, []byte(config.Resources), 0o600))
	r := &Replica{Addr: Address(t), AdminAddr: Address(t), binary: config.Binary, file: file, quiet: config.Quiet}
	if r.binary == "" {
		r.binary = Binary(t)
	}
	r.args = []string{"run", "-f", file, "--store", config.Store, "--listen", r.Addr, "--admin-listen", r.AdminAddr}
	for name, url := range config.Upstreams {
		r.args = append(r.args, "--upstream", name+"="+url)
	}
	t.Cleanup(func() {
		r.Kill()
		output := r.output.String()
		if at := crashReport.FindStringIndex(output); at != nil {
			t.Errorf("the replica crashed:\n%.8000s", output[at[0]:])
		} else if t.Failed() {
			t.Logf("the replica's last output:\n%s", output[max(0, len(output)-2000):])
		}
	})
	Must(t, r.Start())
	return r
}

// Start starts the replica again after its process has ended, and waits until it serves.
func (r *Replica) Start() error {
	p := &process{Cmd: r.command(r.args...), ended: make(chan struct{})}
	if p.Stderr = &r.output; !r.quiet {
		p.Stdout = p.Stderr
	}
	before := len(r.output.String())
	if err := p.Start(); err != nil {
		return err
	}
	r.process.Store(p)
	go func() { p.err = p.Wait(); close(p.ended) }()
	var failure error
	if err := Await("the replica to serve", func() bool {
		select {
		case <-p.ended:
			failure = fmt.Errorf("the replica exited during startup: %w\n%s", p.err, r.output.String()[before:])
			return true
		default:
			return strings.Contains(r.output.String()[before:], r.AdminAddr+"\n")
		}
	}); err != nil {
		return err
	}
	return failure
}

// Output returns what the replica has written to its standard output and its standard error.
func (r *Replica) Output() string { return r.output.String() }

// Edit replaces the station's resources, which the replica soon reloads.
func (r *Replica) Edit(resources string) error { return os.WriteFile(r.file, []byte(resources), 0o600) }

func (r *Replica) command(args ...string) *exec.Cmd {
	cmd := exec.Command(r.binary, args...)
	cmd.Env = append(os.Environ(), "CONVOY_TOKEN="+CallerToken, "CONVOY_ADMIN_TOKEN="+AdminToken)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // A test that times out runs no cleanup.
	return cmd
}

// Convoy runs a CLI command against the replica's admin port.
func (r *Replica) Convoy(args ...string) (output string, err error) {
	printed, err := r.command(append(args, "--url", "http://"+r.AdminAddr)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("convoy %s: %w: %s", strings.Join(args, " "), err, printed)
	}
	return string(printed), err
}

// Signal sends the process a signal, unless it has ended.
func (r *Replica) Signal(signal syscall.Signal) { _ = r.process.Load().Process.Signal(signal) }

// Wait waits for the process to end, and returns nil if its exit status is 0.
func (r *Replica) Wait() error {
	p := r.process.Load()
	<-p.ended
	return p.err
}

// Kill sends SIGKILL, and returns once the process has exited.
func (r *Replica) Kill() {
	if r.process.Load() != nil {
		r.Signal(syscall.SIGKILL)
		_ = r.Wait()
	}
}

// Pause sends SIGSTOP, and returns once the process has stopped.
func (r *Replica) Pause() error {
	r.Signal(syscall.SIGSTOP)
	return unix.Waitid(unix.P_PID, r.PID(), new(unix.Siginfo), unix.WSTOPPED|unix.WNOWAIT, nil)
}

// Resume ends a Pause.
func (r *Replica) Resume() { r.Signal(syscall.SIGCONT) }

// PID returns the process ID.
func (r *Replica) PID() int { return r.process.Load().Process.Pid }

// FillDisk makes each of the process's writes to a file fail, or lets them succeed again.
func (r *Replica) FillDisk(full bool) error {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	if full {
		limit.Cur = 0
	}
	return unix.Prlimit(r.PID(), unix.RLIMIT_FSIZE, &limit, nil)
}

type syncBuffer struct {
	mutex sync.Mutex
	text  strings.Builder
}

func (t *syncBuffer) Write(p []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.Write(p)
}

func (t *syncBuffer) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.text.String()
}
