package redact

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// hidePath returns data in which every value at the path is a secret. It does not change data.
//
// It errs on the side of hiding: a path passes through lists and through the {"result": ...} wrapper of Python's servers
// without naming them, a key may contain dots, and a string of JSON that has the path is hidden as a whole.
func hidePath(data any, path string) (hidden any, found bool) {
	if path == "" {
		return expression.Secret(data), true
	}
	if expression.IsSecret(data) {
		return data, false
	}
	switch value := data.(type) {
	case []any:
		list := slices.Clone(value)
		for i := range list {
			var atPosition, inElement bool
			list[i], atPosition = hideUnder(list[i], strconv.Itoa(i), path)
			if !atPosition && !strings.HasPrefix(path, "*") {
				list[i], inElement = hidePath(list[i], path)
			}
			found = found || atPosition || inElement
		}
		hidden = list
	case map[string]any:
		object := maps.Clone(value)
		for key := range object {
			var atKey, inWrapper bool
			if object[key], atKey = hideUnder(object[key], key, path); expression.IsWrapper(value) {
				object[key], inWrapper = hidePath(object[key], path)
			}
			found = found || atKey || inWrapper
		}
		hidden = object
	case string:
		if inner := toolcall.Parse(value); expression.IsContainer(inner) {
			_, found = hidePath(inner, path)
		}
		hidden = expression.Secret(value)
	}
	if !found {
		return data, false
	}
	return hidden, true
}

// hideUnder applies the rest of a path to a field, if the path starts with its key or with *.
func hideUnder(field any, key, path string) (hidden any, found bool) {
	for _, start := range []string{key, "*"} {
		if rest, matches := strings.CutPrefix(path+".", start+"."); matches {
			return hidePath(field, strings.TrimSuffix(rest, "."))
		}
	}
	return field, false
}

// hasFields reports whether paths can say anything about an answer. They cannot about plain text, also in a wrapper.
func hasFields(answer any) bool {
	if expression.IsWrapper(answer) {
		for _, inner := range answer.(map[string]any) {
			text, isText := inner.(string)
			return expression.IsContainer(inner) || isText && expression.IsContainer(toolcall.Parse(text))
		}
	}
	return expression.IsContainer(answer)
}
