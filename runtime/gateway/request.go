package gateway

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/runtime/station"
)

const roomHeader = "Convoy-Room"

// translate reads what the agent's host put around a call. Whatever it gave in a form that cannot be
// used is an error: to ignore it would put the call in another room, or send a write twice.
func translate(caller station.Caller, call *mcp.CallToolParamsRaw, header http.Header) (station.Request, error) {
	var err error
	meta := func(key string) string {
		text, isText := call.Meta[key].(string)
		if !isText && call.Meta[key] != nil {
			err = invalidParams("_meta[%q] must be a string", key)
		}
		return text
	}
	rooms := header.Values(roomHeader)
	if slices.ContainsFunc(rooms, func(room string) bool { return room != rooms[0] }) {
		return station.Request{}, invalidParams("the request has %d %s headers, which differ", len(rooms), roomHeader)
	}
	room := header.Get(roomHeader)
	for _, key := range []string{"convoy.dev/room", "openai/session"} {
		if room == "" {
			room = meta(key)
		}
	}
	traceparent, _ := call.Meta["traceparent"].(string)
	request := station.Request{
		Caller: caller, Room: room, Tool: call.Name, Arguments: call.Arguments,
		Words:          meta("convoy.dev/request"),
		IdempotencyKey: meta("convoy.dev/idempotency-key"),
		TraceID:        cmp.Or(traceID(traceparent), traceID(header.Get("Traceparent"))),
	}
	return request, err
}

var traceparentForm = regexp.MustCompile(`^[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}(?:-|$)`)

// traceID returns the trace of a W3C traceparent, or "" if it is not valid.
func traceID(traceparent string) string {
	if match := traceparentForm.FindStringSubmatch(traceparent); match != nil && strings.Trim(match[1], "0") != "" {
		return match[1]
	}
	return ""
}
