package redact

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// A secret that is shorter than these would be found in unrelated text. A tool server is likely to repeat what it was
// sent, and less likely to give one value twice.
const (
	minEchoLength = 4
	minCopyLength = 8
)

// copies finds the text of secrets in other values, as when an error quotes an argument.
type copies struct{ replacer *strings.Replacer }

// newCopies looks for these texts, unless the agent's own arguments contain them. Otherwise an agent could test its
// guesses by having the tool server repeat them. It returns nil if nothing is left to look for.
func newCopies(texts []string, args map[string]any) *copies {
	if len(texts) == 0 {
		return nil
	}
	plain := string(exactjson.Encode(expression.Mask(args)))
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, text := range slices.Compact(texts) {
		escaped := inJSON(text)
		if strings.Contains(plain, escaped) {
			continue
		}
		if pairs = append(pairs, text, expression.Redacted); escaped != text {
			pairs = append(pairs, escaped, expression.Redacted)
		}
	}
	return &copies{strings.NewReplacer(pairs...)}
}

// inJSON returns a text as it appears between the quotes of a JSON string.
func inJSON(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return text
	}
	quoted := exactjson.Encode(text)
	return string(quoted[1 : len(quoted)-1])
}

// secretTexts lists the strings and numbers, of at least that length, that are inside the secrets of some data.
func secretTexts(data any, minLength int) (texts []string) {
	var collect func(value any)
	collect = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				collect(element)
			}
		case map[string]any:
			for _, field := range value {
				collect(field)
			}
		case string, json.Number:
			if text := fmt.Sprint(value); len(text) >= minLength {
				texts = append(texts, text)
			}
		}
	}
	expression.EachSecret(data, collect)
	return texts
}

func (c *copies) mask(text string) string {
	if c == nil {
		return text
	}
	return c.replacer.Replace(text)
}

func (c *copies) areIn(text string) bool { return c.mask(text) != text }

// hide returns data in which each value that contains a copy is a secret.
func (c *copies) hide(data any) any {
	if c == nil || expression.IsSecret(data) {
		return data
	}
	switch value := data.(type) {
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, field := range value {
			if object[key] = c.hide(field); c.areIn(key) {
				return expression.Secret(data)
			}
		}
		return object
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = c.hide(element)
		}
		return list
	case string, json.Number:
		if c.areIn(fmt.Sprint(value)) {
			return expression.Secret(value)
		}
	}
	return data
}
