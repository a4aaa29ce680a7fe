package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// maxAnswer is far past what a station says: its largest room, in text and as data.
const maxAnswer = 64 << 20

// Station is where the calls go.
type Station struct {
	// URL comes from Endpoint.
	URL string
	// Room is that of every call whose host names none.
	Room  string
	Token *Token
}

// Endpoint gives a station's MCP endpoint, from that or from its public URL.
func Endpoint(written string) (string, error) {
	address, err := url.Parse(written)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || address.User != nil {
		return "", errors.New("give the station's http or https URL, with no credentials in it, such as http://127.0.0.1:8080/mcp")
	}
	if address.Path = strings.TrimRight(address.Path, "/"); !strings.HasSuffix(address.Path, "/mcp") {
		address.Path += "/mcp"
	}
	return address.String(), nil
}

// client sends each request once, on a connection of its own: an idle one that is being closed would
// put a write in doubt, and HTTP/2 resends by rules of its own.
var client = func() *http.Client {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, Protocols: &protocols, DisableKeepAlives: true,
			DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext, TLSHandshakeTimeout: 10 * time.Second,
		},
	}
}()

// post gives the station's result, its JSON-RPC error, or why there is neither.
func (s Station) post(ctx context.Context, version, method string, params object) (json.RawMessage, error) {
	token, err := s.Token.Get(ctx)
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	body := encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = s.header(token, version, method, params)
	response, err := client.Do(request)
	if err != nil && !connected.Load() {
		return nil, fmt.Errorf("the station was not reached, and nothing was sent: %w", err)
	}
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswer))
	}
	if err != nil {
		return nil, inDoubt(method, err)
	}
	message, _ := jsonrpc.DecodeMessage(body)
	if answer, isAnswer := message.(*jsonrpc.Response); isAnswer {
		return answer.Result, answer.Error
	}
	err = fmt.Errorf("%s answered %s: %.200q", s.URL, response.Status, bytes.TrimSpace(body))
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized:
		s.Token.Forget()
		return nil, fmt.Errorf("%w; the token comes from %s", err, s.Token.Source)
	case status >= 300 && status < 500 && status != http.StatusRequestTimeout:
		return nil, err
	default:
		return nil, inDoubt(method, err)
	}
}

func inDoubt(method string, err error) error {
	if method != methodCallTool {
		return err
	}
	return fmt.Errorf("%w. The call may have taken effect, so it was not sent again: check before you repeat it", err)
}

func (s Station) header(token, version, method string, params object) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	set := func(name, value string) {
		if value != "" {
			header.Set(name, value)
		}
	}
	if token != "" {
		set("Authorization", "Bearer "+token)
	}
	// A host that tells its conversations apart knows better than the process does.
	if meta := field[object](params, "_meta"); field[string](meta, "convoy.dev/room")+field[string](meta, "openai/session") == "" {
		set("Convoy-Room", s.Room)
	}
	set("Mcp-Protocol-Version", version)
	if version >= statelessProtocol {
		set("Mcp-Method", method)
		set("Mcp-Name", field[string](params, "name")+field[string](params, "uri"))
	}
	return header
}
