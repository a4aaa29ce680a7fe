package upstream

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// minSecretLength prevents a value such as "1" from being redacted, which would only garble messages.
const minSecretLength = 8

// secrets are the credentials that are sent to a tool server. Some servers echo a credential when they reject it.
type secrets []string

func secretsOf(at address, m material) secrets {
	values := slices.Concat(m.envSecrets, []string{m.clientSecret, credentialIn(m.route.proxyAuth)})
	for _, header := range m.header {
		values = append(values, credentialIn(header[0]))
	}
	for _, parameter := range m.query {
		values = append(values, parameter[0], url.QueryEscape(parameter[0]))
	}
	return secrets(slices.Concat(queryCredentials(at.url), queryCredentials(at.document), queryCredentials("?"+m.query.Encode()))).with(values...)
}

// credentialIn returns a header's value without its scheme, such as Bearer.
func credentialIn(value string) string { return value[strings.LastIndexByte(value, ' ')+1:] }

// with returns a list that also has these values, unless they are too short to be secrets.
func (s secrets) with(values ...string) secrets {
	all := slices.Clone(s)
	for _, value := range values {
		if len(value) >= minSecretLength && !slices.Contains(all, value) {
			all = append(all, value)
		}
	}
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) }) // One may contain another.
	return all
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
