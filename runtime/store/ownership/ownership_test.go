//go:build unix

package ownership

import (
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// pod simulates a process on a node. With localLocks, it does not see the file locks of other nodes.
func pod(database, node string, localLocks bool) (o *owner, lost chan error) {
	lost = make(chan error, 2)
	o = &owner{
		Options: Options{Database: database, Logger: slog.New(slog.DiscardHandler), Lost: func(cause error) { lost <- cause }},
		bootID:  node, token: rand.Text(), duration: time.Hour, tryLock: tryLock,
	}
	if localLocks {
		o.tryLock = func(*os.File) (bool, error) { return true, nil }
	}
	return o, lost
}

func TestASecondPodWaitsUntilTheFirstHasClosedTheStore(t *testing.T) {
	for name, c := range map[string]struct {
		node       string
		localLocks bool
	}{"on the same node": {"a", false}, "on another node": {"b", false}, "on a volume whose locks are local": {"b", true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, database := NewWithT(t), filepath.Join(t.TempDir(), "convoy.db")
			first, _ := pod(database, "a", c.localLocks)
			release, err := first.acquire(t.Context())
			g.Expect(err).To(Succeed())

			second, _ := pod(database, c.node, c.localLocks)
			shortCtx, cancel := context.WithTimeout(t.Context(), 5*pollInterval)
			defer cancel()
			g.Expect(second.acquire(shortCtx)).Error().To(MatchError(context.DeadlineExceeded))

			release()
			release, err = second.acquire(t.Context())
			g.Expect(err).To(Succeed())
			release()
		})
	}
}

func TestOnlyAnotherNodeWaitsForACrashedPodsLeaseToExpire(t *testing.T) {
	for node, duration := range map[string]time.Duration{"a": time.Hour, "b": time.Second} {
		g, database := NewWithT(t), filepath.Join(t.TempDir(), "convoy.db")
		crashed, _ := pod(database, "a", false)
		g.Expect(crashed.write(crashed.token)).To(Succeed())
		next, _ := pod(database, node, false)
		next.duration = duration
		release, err := next.acquire(t.Context())
		g.Expect(err).To(Succeed())
		g.Expect(crashed.renew()).To(MatchError(errTaken))
		release()
	}
}

func TestAPodIsNotifiedWhenItLosesItsLease(t *testing.T) {
	for name, breakLease := range map[string]func(database string) error{
		"taken": func(database string) error {
			other, _ := pod(database, "b", true)
			return other.write(other.token)
		},
		"could not be renewed": func(database string) error { return os.RemoveAll(filepath.Dir(database)) },
	} {
		g, database := NewWithT(t), filepath.Join(t.TempDir(), "convoy.db")
		first, lost := pod(database, "a", true)
		first.duration = 3 * time.Second
		release, err := first.acquire(t.Context())
		g.Expect(err).To(Succeed())
		g.Eventually(func() chan error { _ = breakLease(database); return lost }, "1m", "100ms").Should(Receive(MatchError(ContainSubstring(name))))
		release()
	}
}
