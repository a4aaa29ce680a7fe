package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAStoppingGatewayStartsNoCallThatCouldExceedItsGracePeriod(t *testing.T) {
	b := open(t).withToolServerKey()
	const body = `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "pay"}}`
	conn, err := net.Dial("tcp", b.gateway.Addr())
	b.Expect(err).To(Succeed())
	defer conn.Close()
	fmt.Fprintf(conn, "POST /mcp HTTP/1.1\r\nHost: bank\r\nAuthorization: Bearer kiosk-hush-1\r\nConvoy-Room: r\r\nExpect: 100-continue\r\n"+
		"Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\nContent-Length: %d\r\n\r\n", len(body))
	answers := bufio.NewReader(conn)
	next := func() string {
		response, err := http.ReadResponse(answers, nil)
		b.Expect(err).To(Succeed())
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return fmt.Sprint(response.StatusCode, " ", string(text))
	}
	b.Expect(next()).To(HavePrefix("100"))

	b.stop()
	b.Eventually(func() error {
		probe, err := net.Dial("tcp", b.gateway.Addr())
		if err == nil {
			_ = probe.Close()
		}
		return err
	}).ShouldNot(Succeed())
	fmt.Fprint(conn, body)
	b.Expect(next()).To(And(HavePrefix("200"), ContainSubstring("was not sent")))
	b.Expect(string(b.seen.Contents())).NotTo(ContainSubstring(`"event":"sent"`))
}
