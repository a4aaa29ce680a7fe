package upstream

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// shortestSecret keeps a value such as "1" from being hidden, which would only garble a message.
const shortestSecret = 8

// secrets are the credentials that a tool server is sent. Servers do echo one that they refuse.
type secrets []string

func secretsOf(at address, header http.Header) secrets {
	found := slices.Concat(queryCredentials(at.url), queryCredentials(at.document))
	for _, values := range header {
		for _, value := range values {
			if credential := value[strings.LastIndexByte(value, ' ')+1:]; len(credential) >= shortestSecret {
				found = append(found, credential)
			}
		}
	}
	slices.SortFunc(found, func(a, b string) int { return len(b) - len(a) }) // One may contain another.
	return found
}

// quote makes a server's own words fit to show to an agent, or in the log.
func (s secrets) quote(words string) string {
	return shorten(strings.TrimSpace(s.hide(strings.ToValidUTF8(words, ""))))
}

func (s secrets) hide(words string) string {
	for _, credential := range s {
		words = strings.ReplaceAll(words, credential, "[secret]")
	}
	return words
}

func shorten(text string) string {
	const longest = 1000
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

var (
	credentialName = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|auth|sig|cred|code|session|jwt|bearer|^(pw|pin|otp|k|t)$`)
	settingName    = regexp.MustCompile(`(?i)^(format|(api[-_]?)?version|v|group|tools|toolsets?|features|tags|lang|locale|region|transport(type)?)$`)
)

// HasQueryCredential reports whether a URL's query may hold a credential. Servers call those
// anything, so a parameter passes only if it is a well-known setting, or is short and has no
// name such as key or token.
func HasQueryCredential(written string) bool { return len(queryCredentials(written)) > 0 }

// queryCredentials gives each way in which a server might echo the credentials of a URL's query.
func queryCredentials(written string) (found []string) {
	_, query, _ := strings.Cut(written, "?")
	for parameter := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, _ := strings.Cut(parameter, "=")
		if strings.Trim(value, "=") == "" { // It may be a bare token, with or without base64's padding.
			name, value = "", name
		}
		switch {
		case settingName.MatchString(name):
		case len(value) >= shortestSecret:
			decoded, _ := url.QueryUnescape(value)
			found = append(found, value, cmp.Or(decoded, value))
		case credentialName.MatchString(name):
			found = append(found, parameter)
		}
	}
	return found
}
