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

	"convoy.dev/convoy/internal/eventstream"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/mcpheader"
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

// request is one request to the station.
type request struct {
	version, method string
	params          object
	// mirrored lists the arguments of a call that are repeated in headers.
	mirrored mcpheader.Params
	// notify receives the notifications that come before the answer.
	notify func(*jsonrpc.Request)
}

// post sends one request and returns the station's result. The error is either the station's JSON-RPC error or the
// reason that no response arrived.
func (s Station) post(ctx context.Context, r request) (json.RawMessage, error) {
	token, err := s.Token.Get(ctx)
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	body := exactjson.Encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": r.method, "params": r.params})
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header = s.header(token, r)
	response, err := client.Do(post)
	if err != nil && !connected.Load() {
		return nil, fmt.Errorf("the station was not reached, and nothing was sent: %w", err)
	}
	var message jsonrpc.Message
	if err == nil {
		defer response.Body.Close()
		message, body, err = readAnswer(response, r.notify)
	}
	if err != nil {
		return nil, unknownOutcome(r.method, err)
	}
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
		return nil, unknownOutcome(r.method, err)
	}
}

// readAnswer returns the last message of a response, which is nil if its body is not JSON-RPC.
func readAnswer(response *http.Response, notify func(*jsonrpc.Request)) (_ jsonrpc.Message, body []byte, err error) {
	if !strings.HasPrefix(response.Header.Get("Content-Type"), eventstream.MediaType) {
		body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseBytes))
		message, _ := jsonrpc.DecodeMessage(body)
		return message, body, err
	}
	for data := range new(eventstream.Position).Messages(response.Body, maxResponseBytes) {
		switch message, _ := jsonrpc.DecodeMessage(data); message := message.(type) {
		case *jsonrpc.Response:
			return message, data, nil
		case *jsonrpc.Request:
			notify(message)
		}
	}
	return nil, nil, errors.New("the station's stream ended before its answer")
}

func unknownOutcome(method string, err error) error {
	if method != methodCallTool {
		return err
	}
	return fmt.Errorf("%w. The call may have taken effect, so it was not sent again: check before you repeat it", err)
}

func (s Station) header(token string, r request) http.Header {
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
	if meta := field[object](r.params, "_meta"); field[string](meta, "convoy.dev/room")+field[string](meta, "openai/session") == "" {
		set("Convoy-Room", s.Room)
	}
	set(mcpheader.Version, r.version)
	if r.version >= statelessProtocol {
		set(mcpheader.Method, r.method)
		if name := field[string](r.params, "name") + field[string](r.params, "uri"); name != "" {
			set(mcpheader.Name, mcpheader.Encode(name))
		}
		r.mirrored.Mirror(header, r.params["arguments"])
	}
	return header
}
