package upstream

import (
	"bytes"
	"encoding/json"
	"fmt"
	"mime"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/jsonshape"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// toolResult is MCP's result, with its JSON kept as bytes.
type toolResult struct {
	Content           []block         `json:"content"`
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	IsError           bool            `json:"isError,omitempty"`
}

type block struct {
	Type     string `json:"type,omitempty"`
	Text     string `json:"text,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	Data     []byte `json:"data,omitempty"`
	Resource *block `json:"resource,omitempty"`
	URI      string `json:"uri,omitempty"`
	Blob     []byte `json:"blob,omitempty"`
}

// text returns the body, converted to UTF-8 if the response declares another charset.
func (a answer) text() []byte {
	_, parameters, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
	body := a.body
	if encoding, err := htmlindex.Get(parameters["charset"]); err == nil {
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	}
	return bytes.TrimPrefix(body, []byte(byteOrderMark))
}

func (a answer) toolResult() json.RawMessage {
	mediaType, _, _ := mime.ParseMediaType(a.header.Get("Content-Type"))
	family, _, _ := strings.Cut(mediaType, "/")
	text := a.text()
	if len(text) == 0 {
		text = fmt.Appendf(nil, `{"status":%d}`, a.status)
	}
	var result toolResult
	switch {
	case len(a.body) > 0 && (family == "image" || family == "audio"):
		result.Content = []block{{Type: family, MIMEType: mediaType, Data: a.body}}
	case !utf8.Valid(text):
		result.Content = []block{{Type: "resource", Resource: &block{URI: "convoy:answer", MIMEType: mediaType, Blob: a.body}}}
	default:
		result.Content = []block{{Type: "text", Text: string(text)}}
		// The enclosing result must stay within the nesting depth that hosts accept.
		if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && jsonshape.Of(text).Depth < jsonshape.MaxDepth-2 && json.Valid(text) {
			result.StructuredContent = text
		}
	}
	return exactjson.Encode(result)
}

// usefulHeaders are passed on even if the operation does not declare them.
var usefulHeaders = []string{"content-location", "etag", "link", "location", "retry-after"}

// maxHeaderBytes is the size above which a header is left out, because half of a cursor is of no use.
const maxHeaderBytes = 8 << 10

// addHeaders adds to a result the response's useful headers, and those that the operation declares.
func (a answer) addHeaders(result toolcall.Result, declared []string, current *settings) toolcall.Result {
	if wait := a.header.Get("Retry-After"); wait != "" && result.Fault != nil {
		result.Reason += " (Retry-After: " + current.secrets.sanitize(wait) + ")"
	}
	if result.Raw == nil {
		return result
	}
	for _, name := range slices.Concat(usefulHeaders, declared) {
		value := strings.Join(a.header.Values(name), ", ")
		if value == "" || len(value) > maxHeaderBytes || current.header.Get(name) != "" {
			continue
		}
		if result.Headers == nil {
			result.Headers = map[string]any{}
		}
		result.Headers[name] = redactHeader(strings.ToValidUTF8(value, ""), current.secrets)
	}
	return result
}

// redactHeader also finds a secret that is percent-encoded, as it would be in a link.
func redactHeader(value string, credentials secrets) string {
	value = credentials.redact(value)
	decoded := percentEscape.ReplaceAllStringFunc(value, func(escape string) string {
		plain, _ := url.PathUnescape(escape) // It is well formed.
		return plain
	})
	if redacted := credentials.redact(decoded); redacted != decoded {
		return strings.Join(strings.Fields(strings.ToValidUTF8(redacted, "")), " ")
	}
	return value
}

var percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)
