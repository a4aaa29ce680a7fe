package openapi

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
)

// serverVariable includes the slash before a variable, which its value may repeat.
var serverVariable = regexp.MustCompile(`/?` + variable.String())

// servers lists the base URLs of a document, a path or an operation, with their variables filled in.
func servers(holder object) []string {
	var urls []string
	for _, entry := range list(holder, "servers") {
		server, _ := entry.(object)
		if address := strings.TrimSpace(text(server, "url")); address != "" {
			urls = append(urls, fillVariables(address, field(server, "variables")))
		}
	}
	return urls
}

// fillVariables gives each variable its default, or else the first value of its enum. One with neither stays as it is.
func fillVariables(address string, variables object) string {
	return serverVariable.ReplaceAllStringFunc(address, func(found string) string {
		slash, name, _ := strings.Cut(strings.TrimSuffix(found, "}"), "{")
		declared := field(variables, name)
		for _, value := range append([]any{declared["default"]}, list(declared, "enum")...) {
			if value == nil {
				continue
			}
			written := exactjson.Text(value)
			if strings.HasPrefix(written, "/") {
				return written
			}
			return slash + written
		}
		return found
	})
}

// KnownPart returns a base URL without the parts that depend on a variable with no value. If that is the scheme, the
// host or the port, the path remains.
func KnownPart(base string) string {
	origin, path := "", base
	if scheme, rest, isAbsolute := strings.Cut(base, "//"); isAbsolute {
		host, _, _ := strings.Cut(rest, "/")
		origin, path = scheme+"//"+host, rest[len(host):]
	} else if strings.HasPrefix(base, "{") {
		origin, _, _ = strings.Cut(base, "/")
		path = base[len(origin):]
	}
	if before, _, unknown := strings.Cut(path, "{"); unknown {
		path = before[:strings.LastIndexByte(before, '/')+1]
	}
	if strings.Contains(origin, "{") {
		return "/" + strings.TrimPrefix(path, "/")
	}
	return origin + path
}

// IsOn reports whether the operation is served under a base URL. Either may be relative to the document's own URL.
func (o *Operation) IsOn(base, document string) bool {
	absolute := func(server string) string {
		if at, err := url.Parse(document); err == nil {
			if resolved, err := at.Parse(server); err == nil {
				server = resolved.String()
			}
		}
		return strings.TrimSuffix(server, "/")
	}
	return o.Servers == nil || slices.ContainsFunc(o.Servers, func(own string) bool { return absolute(own) == absolute(base) })
}
