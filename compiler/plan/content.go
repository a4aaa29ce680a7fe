package plan

import (
	"regexp"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/wildcard"
)

// Exposure says which of an MCP server's resources, or which of its prompts, a caller may have.
type Exposure struct {
	Upstream string
	patterns []string
}

// ExposedResources lists the upstreams that expose any resource to a caller with these profiles.
func (p *Plan) ExposedResources(profiles []string) []Exposure {
	return p.exposures(func(server *v1alpha1.MCPServer) (patterns []string) {
		for _, resource := range server.Resources {
			if Audience(resource.Profiles).Admits(profiles) {
				patterns = append(patterns, resource.URI)
			}
		}
		return patterns
	})
}

// ExposedPrompts lists the upstreams that expose any prompt to a caller with these profiles.
func (p *Plan) ExposedPrompts(profiles []string) []Exposure {
	return p.exposures(func(server *v1alpha1.MCPServer) (patterns []string) {
		for _, prompt := range server.Prompts {
			if Audience(prompt.Profiles).Admits(profiles) {
				patterns = append(patterns, prompt.Name)
			}
		}
		return patterns
	})
}

func (p *Plan) exposures(patternsOf func(*v1alpha1.MCPServer) []string) (found []Exposure) {
	for _, upstream := range p.Spec.Upstreams {
		if upstream.MCP != nil {
			if patterns := patternsOf(upstream.MCP); len(patterns) > 0 {
				found = append(found, Exposure{upstream.Name, patterns})
			}
		}
	}
	return found
}

// mayEscape matches the ways of writing a URI that a server could read as another one: two dots in a row, however
// often they are percent-encoded, and the control characters that URL parsers drop.
var mayEscape = regexp.MustCompile(`(?i)(\.|%(25)*2e){2}|[\x00-\x1f]|%(25)*0[0-9a-f]`)

// Includes reports whether a resource's URI, or a prompt's name, is exposed. A wildcard stands for no text that could
// lead out of its folder, unless it is the whole pattern.
func (e Exposure) Includes(name string) bool {
	return slices.ContainsFunc(e.patterns, func(pattern string) bool {
		return pattern == "*" || pattern == name || !mayEscape.MatchString(name) && matchesWithAnyEnding(pattern, name)
	})
}

// matchesWithAnyEnding also matches what is left if a server ignores the URI's parameters, query or fragment. Otherwise
// secret.env#.md would match *.md.
func matchesWithAnyEnding(pattern, name string) bool {
	for _, separator := range []string{"#", "?", ";"} {
		if !wildcard.Match(pattern, name) {
			return false
		}
		pattern, _, _ = strings.Cut(pattern, separator)
		name, _, _ = strings.Cut(name, separator)
	}
	return wildcard.Match(pattern, name)
}
