package scaffold

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/unicode/norm"

	"convoy.dev/convoy/compiler/plan"
)

const (
	maxToolName = 64
	// maxObjectName is short enough for a skill's name to also be used for its kind and for a task.
	maxObjectName = 63
)

var (
	notInToolName   = regexp.MustCompile(`[^a-zA-Z0-9_-]+`)
	notInObjectName = regexp.MustCompile(`[^a-z0-9]+`)
	wordStart       = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	afterAcronym    = regexp.MustCompile(`([A-Z])([A-Z][a-z]{2})`)
)

// ObjectNames converts each name to a unique, valid Kubernetes name. For example, getOrder becomes get-order.
func ObjectNames(names []string) []string {
	return distinct(names, "-", maxObjectName, func(name string) string { return cmp.Or(hyphenated(name), "unnamed") })
}

// hyphenated returns a name's words in lower case, with hyphens between them.
func hyphenated(name string) string {
	name = wordStart.ReplaceAllString(afterAcronym.ReplaceAllString(unaccented(name), "$1-$2"), "$1-$2")
	return strings.Trim(notInObjectName.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

// ToolNames converts each name to a unique name that MCP hosts accept and that is not a built-in Convoy tool. A
// name that already qualifies is unchanged, because prompts may mention it.
func ToolNames(names []string) []string {
	return distinct(names, "_", maxToolName, func(name string) string {
		if notInToolName.MatchString(name) {
			name = cmp.Or(strings.Trim(notInToolName.ReplaceAllString(unaccented(name), "_"), "_"), "tool")
		}
		if slices.Contains(plan.OwnTools, name) {
			return "upstream_" + name
		}
		return name
	})
}

// distinct repairs names, truncates them to the limit, and adds a number to those that then collide. Names that
// need no repair take priority.
func distinct(names []string, separator string, limit int, repair func(string) string) []string {
	cut := func(name string, length int) string {
		if len(name) <= length {
			return name
		}
		return strings.TrimRight(name[:length], separator)
	}
	given, taken := make([]string, len(names)), map[string]bool{}
	for i, name := range names {
		if len(name) <= limit && repair(name) == name && !taken[name] {
			given[i], taken[name] = name, true
		}
	}
	for i, name := range names {
		if given[i] != "" {
			continue
		}
		repaired := repair(name)
		given[i] = cut(repaired, limit)
		for n := 2; given[i] == "" || taken[given[i]]; n++ {
			suffix := separator + strconv.Itoa(n)
			given[i] = cut(repaired, limit-len(suffix)) + suffix
		}
		taken[given[i]] = true
	}
	return given
}

func unaccented(text string) string {
	return runes.Remove(runes.In(unicode.Mn)).String(norm.NFKD.String(text))
}
