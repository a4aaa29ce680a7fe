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

	"convoy.dev/convoy/internal/exactjson"
)

// maxResponseBytes is far above a station's largest response, which is its largest room as both text and data.
const maxResponseBytes = 64 << 20

// Station is the destination of the relayed calls.
type Station struct {
	// URL is the MCP endpoint, as returned by Endpoint.
	URL string
	// Room is used for every call in which the host names no room.
	Room  string
	Token *Token
}

// Endpoint returns a station's MCP endpoint. rawURL is either that endpoint or the station's public URL.
func Endpoint(rawURL string) (string, error) {
	address, err := url.Parse(rawURL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" || address.User != nil {
		return "", errors.New("the station's URL must be an http or https URL without credentials, such as http://127.0.0.1:8080/mcp")
	}
	if address.Path = strings.TrimRight(address.Path, "/"); !strings.HasSuffix(address.Path, "/mcp") {
		address.Path += "/mcp"
	}
	return address.String(), nil
}

// client sends each request once, on a new connection. Reusing an idle connection just as the server closes it
// would leave the outcome of a write unknown. HTTP/2 is off because it has its own retry rules.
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

// post sends one request and returns the station's result. The error is either the station's JSON-RPC error or the
// reason that no response arrived.
func (s Station) post(ctx context.Context, version, method string, params object) (json.RawMessage, error) {
	token, err := s.Token.Get(ctx)
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	body := exactjson.Encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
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
		body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseBytes))
	}
	if err != nil {
		return nil, unknownOutcome(method, err)
	}
	message, _ := jsonrpc.DecodeMessage(body)
	if answer, isAnswer := message.(*jsonrpc.Response); isAnswer {
		return answer.Result, answer.Error
	}
	err = fmt.Errorf("%s answered %s: %.200q", s.URL, response.Status, bytes.TrimSpace(body))
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized:
		s.Token.Invalidate()
		return nil, fmt.Errorf("%w; the token comes from %s", err, s.Token.Source)
	case status >= 300 && status < 500 && status != http.StatusRequestTimeout:
		return nil, err
	default:
		return nil, unknownOutcome(method, err)
	}
}

func unknownOutcome(method string, err error) error {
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
	// A room that the host names takes precedence over this process's default.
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
