package upstream

import (
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

const maxRedirects = 5

// redirectRule reports whether a request may follow a redirect that stays on its origin.
type redirectRule func(status int, from, to *url.URL) bool

// onlyTrailingSlash follows the redirect with which web frameworks add or remove a path's last slash. Its status says
// that the server has not acted, so it is safe for a write too.
func onlyTrailingSlash(status int, from, to *url.URL) bool {
	return (status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect) &&
		strings.TrimSuffix(from.EscapedPath(), "/") == strings.TrimSuffix(to.EscapedPath(), "/")
}

// anywhereUnder is the rule for a GET that changes nothing. It may be sent to any path under base.
func anywhereUnder(base string) redirectRule {
	return func(_ int, _, to *url.URL) bool {
		root, err := url.Parse(base)
		return err == nil && strings.HasPrefix(path.Clean(to.Path)+"/", strings.TrimSuffix(root.Path, "/")+"/")
	}
}

// roundTrip sends a request, which it may modify, and follows the redirects that the rule allows. Only a request to
// the upstream's own origin gets its credentials, and no redirect takes a request to another origin.
func (t *toolServer) roundTrip(current *settings, request *http.Request, once bool, mayFollow redirectRule) (*http.Response, error) {
	transport, newBody := current.reads, request.GetBody
	if once { // Without GetBody and on a new connection, net/http never sends a request again.
		transport, request.GetBody = current.writes, nil
	}
	isOwn := !t.isREST() || originOf(request.URL) == origin(t.url)
	if isOwn {
		maps.Copy(request.Header, current.header)
	}
	for redirects := 0; ; redirects++ {
		if isOwn && len(current.query) > 0 {
			request.URL.RawQuery = strings.TrimPrefix(withoutParameters(request.URL.RawQuery, current.query)+"&"+current.query.Encode(), "&")
		}
		response, err := transport.RoundTrip(request)
		if t.perCaller && request.Context().Err() == nil {
			t.connectionFailure.Store(&err)
		}
		if err != nil || response.StatusCode/100 != 3 || response.StatusCode == http.StatusNotModified {
			return response, err
		}
		to, err := request.URL.Parse(response.Header.Get("Location"))
		if err != nil || response.Header.Get("Location") == "" {
			return response, nil
		}
		if to.RawQuery = withoutParameters(to.RawQuery, current.query); t.config.Redirected != nil {
			t.config.Redirected(*to)
		}
		if redirects == maxRedirects || to.User != nil || originOf(to) != originOf(request.URL) || !mayFollow(response.StatusCode, request.URL, to) {
			return response, nil
		}
		_ = response.Body.Close()
		request = request.Clone(request.Context())
		if request.URL = to; newBody != nil {
			request.Body, _ = newBody() // Every body is in memory.
		}
	}
}

// withoutParameters removes the named parameters from a query, and leaves the rest as it is written.
func withoutParameters(query string, names url.Values) string {
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		decoded, _ := url.QueryUnescape(name)
		return names.Has(decoded)
	}), "&")
}
