package upstream

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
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

// minSecretLength prevents a value such as "1" from being redacted, which would only garble messages.
const minSecretLength = 8

// secrets are the credentials that are sent to a tool server. Some servers echo a credential when they reject it.
type secrets []string

func secretsOf(at address, header http.Header) secrets {
	found := slices.Concat(queryCredentials(at.url), queryCredentials(at.document))
	for _, values := range header {
		for _, value := range values {
			if credential := value[strings.LastIndexByte(value, ' ')+1:]; len(credential) >= minSecretLength {
				found = append(found, credential)
			}
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) }) // One may contain another.
	return found
}

// sanitize makes text from a server safe to show to an agent or to log.
func (s secrets) sanitize(text string) string {
	return truncate(strings.TrimSpace(s.redact(strings.ToValidUTF8(text, ""))))
}

func (s secrets) redact(text string) string {
	for _, credential := range s {
		text = strings.ReplaceAll(text, credential, "[secret]")
	}
	return text
}

func truncate(text string) string {
	const maxLength = 1000
	if len(text) <= maxLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxLength], "") + "…"
}

var (
	credentialName = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|sig|cred|code|session|jwt|bearer|^(pw|pin|otp|k|t)$`)
	settingName    = regexp.MustCompile(`(?i)^(format|(api[-_]?)?version|v|group|tools|toolsets?|features|tags|lang|locale|region|transport(type)?)$`)
)

// HasQueryCredential reports whether a URL's query may hold a credential. Servers use arbitrary names for
// credentials, so a parameter is considered safe only if it is a well-known setting, or if its value is short and
// its name is not one such as "key" or "token".
func HasQueryCredential(rawURL string) bool { return len(queryCredentials(rawURL)) > 0 }

// queryCredentials returns each form in which a server might echo the credentials in a URL's query.
func queryCredentials(rawURL string) (found []string) {
	_, query, _ := strings.Cut(rawURL, "?")
	for parameter := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(parameter, "=")
		if strings.Trim(value, "=") == "" { // It may be a bare token, with or without base64's padding.
			name, value = "", name
		}
		switch {
		case settingName.MatchString(name):
		case len(value) >= minSecretLength:
			decoded, _ := url.QueryUnescape(value)
			found = append(found, value, cmp.Or(decoded, value))
		case credentialName.MatchString(name):
			found = append(found, parameter)
		}
	}
	return found
}
