//go:build linux

package rig

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"convoy.dev/convoy/test/need"
)

// nobody is the user that runs the server if the test runs as root, because PostgreSQL refuses to run as root.
const nobody = 65534

// Postgres is a PostgreSQL server that a test may crash.
type Postgres struct {
	// URL is where it listens, across restarts.
	URL string

	programs, folder, port, password string
	server                           *exec.Cmd
	output                           syncBuffer
}

// RunPostgres starts an empty server, until the test ends.
func RunPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := newPostgres(t, rand.Text())
	Must(t, os.WriteFile(filepath.Join(p.folder, "password"), []byte(p.password), 0o644))
	if err := p.command("initdb", "--no-sync", "-U", "convoy", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--locale", "C").Run(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, p.output.String())
	}
	Must(t, p.Start())
	return p
}

// newPostgres allocates a server's folder and address. It does not initialize the data.
func newPostgres(t testing.TB, password string) *Postgres {
	t.Helper()
	programs := need.PostgresPrograms(t)
	folder, err := os.MkdirTemp("", "convoy-postgres") // Only its owner may enter t.TempDir's parent.
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	address := Address(t)
	p := &Postgres{URL: "postgres://convoy:" + password + "@" + address + "/postgres?sslmode=disable", programs: programs, folder: folder, password: password}
	_, p.port, _ = net.SplitHostPort(address)
	if os.Geteuid() == 0 {
		Must(t, os.Chown(folder, nobody, nobody))
	}
	t.Cleanup(p.Crash)
	return p
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.programs, program), append(args, "-D", "db")...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.folder, &p.output, &p.output
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// Start starts the server again after Crash, and waits until it has recovered.
func (p *Postgres) Start() error {
	server := p.command("postgres", "-h", "127.0.0.1", "-p", p.port, "-k", "")
	if err := server.Start(); err != nil {
		return err
	}
	p.server = server
	if err := Await("PostgreSQL", func() bool {
		conn, err := pgx.Connect(context.Background(), p.URL)
		return err == nil && conn.Close(context.Background()) == nil
	}); err != nil {
		return fmt.Errorf("%w\n%s", err, p.output.String())
	}
	return nil
}

// Crash stops the server with no checkpoint, so that its next start replays its log.
func (p *Postgres) Crash() {
	if p.server != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT)
		_ = p.server.Wait()
		p.server = nil
	}
}
