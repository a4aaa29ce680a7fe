package openapi

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"
)

// methods omits TRACE, because its response would reveal the secret headers.
var methods = []string{
	http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
}

// transportHeaders identify the caller, or control how a request is routed or parsed. They are never arguments,
// even if a document declares them.
var transportHeaders = []string{
	"Accept", "Accept-Encoding", "Authorization", "Connection", "Content-Encoding", "Content-Length", "Content-Type", "Cookie",
	"Expect", "Host", "Idempotency-Key", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "TE", "Traceparent", "Tracestate",
	"Trailer", "Transfer-Encoding", "Upgrade", "X-HTTP-Method", "X-HTTP-Method-Override", "X-Method-Override",
}

// Operation is one method of one path.
type Operation struct {
	// Name is the operationId or, by default, the method and the path: "GET /orders/{id}".
	Name, Method, Path string
	Description        string
	// Servers lists the operation's own base URLs, if it has any.
	Servers []string
	// AnswerHeaders names the headers that the document declares for its responses, apart from credentials.
	AnswerHeaders []string
	// Err is the reason why the operation cannot be called, or nil.
	Err error

	document   *Document
	route      route
	parameters []parameter
	// body is nil if the operation has no request body.
	body *body
}

// parameter is an argument in the path, the query or a header.
type parameter struct {
	name, in, description string
	required              bool
	openapi3.SerializationMethod
	// mediaType is set if the value is sent as a document, such as JSON, instead of in a style.
	mediaType string
	schema    any
}

// ReadOnly reports whether HTTP says that the operation changes nothing.
func (o *Operation) ReadOnly() bool {
	return o.Method == http.MethodGet || o.Method == http.MethodHead || o.Method == http.MethodOptions
}

func (d *Document) operation(method, path string, item, written object) *Operation {
	o := &Operation{Name: strings.TrimSpace(text(written, "operationId")), Method: method, Path: path, Servers: servers(written), document: d}
	if o.Servers == nil {
		o.Servers = servers(item)
	}
	o.AnswerHeaders = d.answerHeaders(written)
	summary, description := strings.TrimSpace(text(written, "summary")), strings.TrimSpace(text(written, "description"))
	if o.Description = description; !strings.HasPrefix(description, summary) {
		o.Description = strings.TrimSpace(summary + "\n\n" + description)
	}
	if o.route, o.Err = parseRoute(path); o.Err == nil {
		o.Err = errors.Join(o.readParameters(slices.Concat(list(item, "parameters"), list(written, "parameters"))), o.readBody(written["requestBody"]))
	}
	return o
}

// readParameters lets a later entry replace an earlier one, so an operation's parameters override its path's.
func (o *Operation) readParameters(entries []any) error {
	// Many documents leave a path's variable undeclared.
	for _, name := range o.route.variables {
		o.declare(parameter{name: name, in: openapi3.ParameterInPath, SerializationMethod: openapi3.SerializationMethod{Style: openapi3.SerializationSimple}})
	}
	for _, entry := range entries {
		written, err := o.document.resolve(entry)
		if err != nil {
			return err
		}
		var head openapi3.Parameter
		if err := convert(pick(written, "name", "in", "required", "style", "explode"), &head); err != nil {
			return fmt.Errorf("a parameter is malformed: %w", err)
		}
		method, err := head.SerializationMethod()
		if err != nil {
			return err
		}
		p := parameter{
			name: head.Name, in: head.In, required: head.Required, SerializationMethod: *method,
			description: text(written, "description"), schema: written["schema"],
		}
		if content := field(written, "content"); len(content) > 0 {
			p.mediaType = slices.Min(slices.Collect(maps.Keys(content)))
			p.schema = field(content, p.mediaType)["schema"]
		}
		if o.accepts(p) {
			o.declare(p)
		}
	}
	return nil
}

func (o *Operation) accepts(p parameter) bool {
	switch p.in {
	case openapi3.ParameterInPath:
		return slices.Contains(o.route.variables, p.name)
	case openapi3.ParameterInHeader:
		return httpguts.ValidHeaderFieldName(p.name) && !o.document.isReserved(p.name)
	default:
		return p.in == openapi3.ParameterInQuery && !o.route.query.Has(p.name) && !slices.Contains(o.document.reserved.Query, p.name)
	}
}

func (o *Operation) declare(p parameter) {
	p.required = p.required || p.in == openapi3.ParameterInPath
	if earlier := o.parameter(p.in, p.name); earlier != nil {
		*earlier = p
	} else {
		o.parameters = append(o.parameters, p)
	}
}

func (o *Operation) parameter(in, name string) *parameter {
	for i, p := range o.parameters {
		if p.in == in && (p.name == name || in == openapi3.ParameterInHeader && strings.EqualFold(p.name, name)) {
			return &o.parameters[i]
		}
	}
	return nil
}

// isReserved reports whether arguments may not set a header. Like CGI, it treats X_Api_Key as X-Api-Key.
func (d *Document) isReserved(header string) bool {
	return slices.ContainsFunc(d.reserved.Headers, func(reserved string) bool {
		return strings.EqualFold(strings.ReplaceAll(reserved, "_", "-"), strings.ReplaceAll(header, "_", "-"))
	})
}
