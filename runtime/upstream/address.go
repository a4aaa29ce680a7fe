package upstream

import (
	"net/url"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
)

// address is the location of a tool server. document is the URL of the OpenAPI document, and is set only for a
// REST server.
type address struct{ url, document string }

func (a address) isREST() bool { return a.document != "" }

func addressOf(upstream v1alpha1.Upstream) address {
	if rest := upstream.OpenAPI; rest != nil {
		return address{url: rest.URL, document: rest.Document}
	}
	return address{url: upstream.MCP.URL}
}

// Redirect points an upstream at another URL. If the old server also served the OpenAPI document, the document's
// URL changes with it.
func Redirect(upstream *v1alpha1.Upstream, to string) {
	rest := upstream.OpenAPI
	if rest == nil {
		upstream.MCP.URL = to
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
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	return parsed.Scheme + "://" + strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
}
