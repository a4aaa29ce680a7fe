//go:build linux

package loopback

import (
	"net"
	"net/netip"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnAddressStaysReservedWhileChildProcessesStart(t *testing.T) {
	g := NewWithT(t)
	var starters sync.WaitGroup
	t.Cleanup(starters.Wait)
	for range 4 {
		starters.Go(func() {
			for t.Context().Err() == nil {
				_ = exec.Command("true").Run()
			}
		})
	}
	given := map[netip.AddrPort]bool{}
	for range 500 {
		address, err := Reserve()
		g.Expect(err).To(Succeed())
		g.Expect(given[address]).To(BeFalse(), "%s was given twice", address)
		given[address] = true

		g.Expect(net.Dial("tcp", address.String())).Error().To(MatchError(syscall.ECONNREFUSED))
		listener, err := net.Listen("tcp", address.String())
		g.Expect(err).To(Succeed())
		g.Expect(listener.Close()).To(Succeed())
	}
}
