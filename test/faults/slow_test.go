//go:build linux

package faults

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/test/rig"
)

func dial(t testing.TB, address string) net.Conn {
	conn, err := net.Dial("tcp", address)
	rig.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	rig.Must(t, conn.SetDeadline(time.Now().Add(rig.Timeout)))
	return conn
}

// requestHeader returns the request line and headers of a POST.
func requestHeader(path, token string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n", path, token, length)
}

func TestABodyThatStallsOrTricklesIsCutOffAndDelaysNobody(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	replica := s.replica()
	type client struct {
		address, path, token, want string
		trickles                   bool
	}
	const tooSlow = "limit of 10s"
	conns := map[client]net.Conn{}
	for _, c := range []client{
		{replica.Addr, "/mcp", rig.CallerToken, tooSlow, false},
		{replica.Addr, "/mcp", rig.CallerToken, tooSlow, true},
		{replica.Addr, "/events", rig.CallerToken, tooSlow, false},
		{replica.Addr, "/mcp", "wrong", "401", false},
		{replica.AdminAddr, "/admin/labels", rig.AdminToken, tooSlow, false},
	} {
		conn := dial(t, c.address)
		_, err := io.WriteString(conn, requestHeader(c.path, c.token, 100_000)+"{")
		rig.Must(t, err)
		conns[c] = conn
		go func() {
			for ; c.trickles && err == nil; time.Sleep(700 * time.Millisecond) {
				_, err = io.WriteString(conn, " ")
			}
		}()
	}
	s.finishAndAudit(s.staged(room, replica), replica)
	for c, conn := range conns {
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		rig.Must(t, err)
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if got := response.Status + " " + string(body); !strings.Contains(got, c.want) || !response.Close {
			t.Errorf("%+v got %s, and closed is %t", c, got, response.Close)
		}
	}
}
