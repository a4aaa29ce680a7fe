package inputschema

import (
	"net/url"
	"strconv"
	"strings"
)

var (
	stepEscapes   = strings.NewReplacer("~", "~0", "/", "~1")
	stepUnescapes = strings.NewReplacer("~1", "/", "~0", "~")
)

// Resolve returns the part of a document that a reference such as #/$defs/a names, or nil.
func Resolve(document map[string]any, reference string) any {
	fragment, isLocal := strings.CutPrefix(reference, "#")
	if !isLocal {
		return nil
	}
	return valueAt(document, unescapeFragment(fragment))
}

func unescapeFragment(fragment string) string {
	if plain, err := url.PathUnescape(fragment); err == nil {
		return plain
	}
	return fragment
}

// valueAt returns the value at a JSON pointer, or nil.
func valueAt(value any, pointer string) any {
	steps := strings.Split(pointer, "/")
	if steps[0] != "" {
		return nil
	}
	for _, step := range steps[1:] {
		items, _ := value.([]any)
		fields, _ := value.(map[string]any)
		value = fields[stepUnescapes.Replace(step)]
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		}
	}
	return value
}

func below(pointer, step string) string { return pointer + "/" + stepEscapes.Replace(step) }
