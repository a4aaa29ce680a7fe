package server

import (
	"io"
	"net"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/internal/inflight"
)

// answerBytes is more than the buffers of two sockets hold.
const answerBytes = 32 << 20

// startAnswer starts to write a response for a request that holds share, and returns the client's connection.
func startAnswer(t *testing.T, readers *slowReaders, share *inflight.Share) (client net.Conn, written chan error) {
	g := NewWithT(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	g.Expect(err).To(Succeed())
	defer listener.Close()
	client, err = net.Dial("tcp", listener.Addr().String())
	g.Expect(err).To(Succeed())
	t.Cleanup(func() { _ = client.Close() })
	conn, err := slowReaderListener{listener, readers}.Accept()
	g.Expect(err).To(Succeed())
	conn.(*slowReaderConn).share.Store(share)
	written = make(chan error, 1)
	go func() {
		_, err := conn.Write(make([]byte, answerBytes))
		written <- err
	}()
	return client, written
}

func TestAReaderIsCutOffOnlyWithoutProgress(t *testing.T) {
	t.Parallel()
	g, readers := NewWithT(t), &slowReaders{timeout: 5 * time.Second, limit: 2 * answerBytes}
	_, stalled := startAnswer(t, readers, nil)
	client, slow := startAnswer(t, readers, nil)
	left := int64(answerBytes)
	g.Eventually(func() chan error {
		n, _ := io.CopyN(io.Discard, client, 32<<10)
		left -= n
		return stalled
	}, "1m", "100ms").Should(Receive(MatchError(os.ErrDeadlineExceeded)))
	g.Expect(io.CopyN(io.Discard, client, left)).Error().To(Succeed())
	g.Expect(<-slow).To(Succeed())
}

func TestStalledReadersHoldNoShareAndHaveALimitOfTheirOwn(t *testing.T) {
	t.Parallel()
	g, readers, budget := NewWithT(t), &slowReaders{timeout: time.Hour, limit: answerBytes}, inflight.NewBudget()
	first, share := budget.Begin(t.Context())
	g.Expect(inflight.Acquire(first, answerBytes)).To(Succeed())
	_, within := startAnswer(t, readers, share)
	next, _ := budget.Begin(t.Context())
	g.Expect(inflight.Acquire(next, answerBytes)).To(Succeed())

	g.Eventually(readers.unread.Load, "1m").Should(BeEquivalentTo(answerBytes))
	_, overLimit := startAnswer(t, readers, nil)
	g.Eventually(overLimit, "1m").Should(Receive(MatchError(os.ErrDeadlineExceeded)))
	g.Expect(within).NotTo(Receive())
}
