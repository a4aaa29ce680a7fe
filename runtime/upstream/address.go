package upstream

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/exactjson"
)

// address holds the settings that identify a tool server. If they change, its tool lists and connections are dropped.
type address struct {
	// document is the URL of the OpenAPI document, and is set only for a REST server.
	url, document string
	// perCaller is true if each caller has their own credential.
	perCaller bool
}

func (a address) isREST() bool { return a.document != "" }

func addressOf(upstream v1alpha1.Upstream) address {
	at := address{perCaller: upstream.Auth.DependsOnCaller()}
	switch {
	case upstream.OpenAPI != nil:
		at.url, at.document = upstream.OpenAPI.URL, upstream.OpenAPI.Document
	case upstream.MCP.Stdio != nil: // No request goes to this URL. It changes when the program does.
		at.url = fmt.Sprintf("http://stdio.invalid/%x", sha256.Sum256(exactjson.Encode([]any{upstream.MCP.Stdio.Command, upstream.MCP.Stdio.Env})))
	default:
		at.url = upstream.MCP.URL
	}
	return at
}

// Redirect points an upstream at another URL. If the old server also served the OpenAPI document, the document's
// URL changes with it.
func Redirect(upstream *v1alpha1.Upstream, to string) {
	rest := upstream.OpenAPI
	if rest == nil {
		upstream.MCP.URL, upstream.MCP.Stdio = to, nil
		return
	}
	if below, found := strings.CutPrefix(rest.Document, strings.TrimSuffix(rest.URL, "/")+"/"); found {
		rest.Document = strings.TrimSuffix(to, "/") + "/" + below
	} else if document, err := url.Parse(rest.Document); err == nil && SameOrigin(rest.Document, rest.URL) {
		rest.Document = origin(to) + document.RequestURI()
	}
	rest.URL = to
}

// SameOrigin reports whether two URLs have the same scheme, host and port.
func SameOrigin(a, b string) bool { return origin(a) != "" && origin(a) == origin(b) }

func origin(rawURL string) string {
	parsed, err := url.Parse(rawURL)
	if err != nil || parsed.Host == "" {
		return ""
	}
	return originOf(parsed)
}

func originOf(parsed *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
}
