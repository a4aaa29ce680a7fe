package openapi

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

var variable = regexp.MustCompile(`\{([^{}/]+)\}`)

// route is a parsed path template.
type route struct {
	// literals are the unescaped parts around the variables, so there is one more literal than there are variables.
	literals, variables []string
	// query is the query that some documents include in a path, such as ?action=list.
	query url.Values
	// pattern matches the decoded paths that a server would route to this operation.
	pattern func() *regexp.Regexp
}

func parseRoute(path string) (r route, err error) {
	path, _, _ = strings.Cut(path, "#") // Some documents use a fragment to distinguish two operations.
	path, query, _ := strings.Cut(path, "?")
	if r.query, err = url.ParseQuery(query); err != nil || strings.Contains(query, "{") || !strings.HasPrefix(path, "/") {
		return route{}, errors.New("its path must start with /, and have no variable after a ?")
	}
	for _, found := range variable.FindAllStringSubmatch(path, -1) {
		r.variables = append(r.variables, found[1])
	}
	var quoted []string
	for _, literal := range variable.Split(path, -1) {
		if plain, err := url.PathUnescape(literal); err == nil {
			literal = strings.ToValidUTF8(plain, "\ufffd")
		}
		r.literals, quoted = append(r.literals, literal), append(quoted, regexp.QuoteMeta(literal))
	}
	r.pattern = sync.OnceValue(func() *regexp.Regexp {
		// Many routers ignore case and a trailing slash.
		return regexp.MustCompile("(?i)^" + strings.TrimSuffix(strings.Join(quoted, "[^/]+"), "/") + "/?$")
	})
	return r, nil
}

func (r route) fixedLength() int { return len(strings.TrimSuffix(strings.Join(r.literals, ""), "/")) }

// expandPath returns the escaped path. A server or a proxy may decode the path before routing, so the decoded path
// must also lead to this operation.
func (o *Operation) expandPath(values object) (string, error) {
	var escaped strings.Builder
	var hasSlash bool
	for i, literal := range o.route.literals {
		escaped.WriteString((&url.URL{Path: literal}).EscapedPath())
		if i == len(o.route.variables) {
			break
		}
		p := o.parameter("path", o.route.variables[i])
		written, err := p.inPath(values[p.name])
		if err != nil {
			return "", fmt.Errorf("path.%s %w", p.name, err)
		}
		escaped.WriteString(written)
		hasSlash = hasSlash || strings.Contains(written, "%2F") || strings.Contains(written, "%5C")
	}
	decoded, err := url.PathUnescape(escaped.String())
	if err != nil {
		return "", err
	}
	decoded = strings.ReplaceAll(decoded, `\`, "/")
	if slices.ContainsFunc(strings.Split(decoded, "/"), isDotSegment) {
		return "", errors.New(`the path would have a segment "." or "..", and lead elsewhere`)
	}
	for _, other := range o.document.Operations {
		if len(o.route.variables) == 0 || other.Method != o.Method || other.route.pattern == nil || slices.Equal(other.route.literals, o.route.literals) {
			continue
		}
		if (hasSlash || other.route.fixedLength() > o.route.fixedLength()) && other.route.pattern().MatchString(decoded) {
			return "", errors.New("with these path arguments, the URL would be that of another operation")
		}
	}
	return escaped.String(), nil
}

// isDotSegment reports whether a segment is "." or "..". It includes "..;x", which servlet containers treat as
// "..".
func isDotSegment(segment string) bool {
	segment, _, _ = strings.Cut(segment, ";")
	segment = strings.TrimSpace(segment)
	return segment == "." || segment == ".."
}

// checkPathText rejects a value with a blank segment, which servers drop, or with a control character.
func checkPathText(value string) error {
	for segment := range strings.SplitSeq(strings.ReplaceAll(value, `\`, "/"), "/") {
		if strings.TrimSpace(segment) == "" {
			return errors.New("is empty, or has a slash with nothing on one side")
		}
	}
	if strings.ContainsFunc(value, unicode.IsControl) {
		return errors.New("has a control character")
	}
	return nil
}
