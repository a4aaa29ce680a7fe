//go:build linux

package rig

import (
	"cmp"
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
)

// nobody is who runs the server in root's place, which PostgreSQL refuses.
const nobody = 65534

// Postgres is a PostgreSQL server that a test may crash.
type Postgres struct {
	// URL is where it listens, across restarts.
	URL string

	folder, port string
	server       *exec.Cmd
	output       transcript
}

// RunPostgres starts an empty server, until the test ends. Its programs come from PG_BIN, else from
// the newest of Debian's, else from PATH.
func RunPostgres(t testing.TB) *Postgres {
	t.Helper()
	folder, err := os.MkdirTemp("", "convoy-postgres") // Only its owner may enter t.TempDir's parent.
	Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	address, password := Address(t), rand.Text()
	p := &Postgres{URL: "postgres://convoy:" + password + "@" + address + "/postgres?sslmode=disable", folder: folder}
	_, p.port, _ = net.SplitHostPort(address)
	Must(t, os.WriteFile(filepath.Join(folder, "password"), []byte(password), 0o644))
	if os.Geteuid() == 0 {
		Must(t, os.Chown(folder, nobody, nobody))
	}
	if err := p.command("initdb", "--no-sync", "-U", "convoy", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--locale", "C").Run(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, p.output.String())
	}
	t.Cleanup(p.Crash)
	Must(t, p.Start())
	return p
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	debian, _ := filepath.Glob("/usr/lib/postgresql/??/bin")
	debian = append([]string{""}, debian...)
	cmd := exec.Command(filepath.Join(cmp.Or(os.Getenv("PG_BIN"), debian[len(debian)-1]), program), append(args, "-D", "db")...)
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
