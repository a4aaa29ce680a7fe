package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"golang.org/x/net/http/httpguts"

	"convoy.dev/convoy/internal/exactjson"
)

var errNested = errors.New("contains a list, an object or a null, which its style cannot represent")

// escape percent-encodes every character that has a special meaning in any part of a URL.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// flatten converts a scalar or a list to strings, or an object to alternating keys and values.
func (p *parameter) flatten(value any) (texts []string, keyed bool, err error) {
	if isJSON(p.mediaType) {
		return []string{string(exactjson.Encode(value))}, false, nil
	}
	scalars, isList := value.([]any)
	fields, keyed := value.(object)
	if !isList && !keyed {
		scalars = []any{value}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if fields[key] != nil {
			scalars = append(scalars, key, fields[key])
		}
	}
	for _, scalar := range scalars {
		switch scalar.(type) {
		case nil, []any, object:
			return nil, false, errNested
		}
		texts = append(texts, exactjson.Text(scalar))
	}
	return texts, keyed, nil
}

// members joins the keys and values of an exploded object as key=value.
func (p *parameter) members(texts []string, keyed bool) []string {
	if !keyed || !p.Explode {
		return texts
	}
	var pairs []string
	for pair := range slices.Chunk(texts, 2) {
		pairs = append(pairs, pair[0]+"="+pair[1])
	}
	return pairs
}

// join encodes the texts of a value and joins them. It rejects an element that the server would read as two.
// Escaping does not help, because most servers decode before they split.
func (p *parameter) join(value any, texts []string, keyed bool, delimiter string, encode func(string) string) (string, error) {
	_, isList := value.([]any)
	if p.mediaType == "" && (isList || keyed) && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, delimiter) }) {
		return "", fmt.Errorf("has an element with %q, which would split it in two", delimiter)
	}
	for i, text := range texts {
		texts[i] = encode(text)
	}
	if delimiter == " " || delimiter == "|" {
		delimiter = encode(delimiter)
	}
	return strings.Join(p.members(texts, keyed), delimiter), nil
}

func (p *parameter) inPath(value any) (string, error) {
	texts, keyed, err := p.flatten(value)
	if err != nil {
		return "", err
	}
	if len(texts) == 0 {
		return "", errors.New("is empty")
	}
	for _, text := range texts {
		if err := checkPathText(text); err != nil {
			return "", err
		}
	}
	prefix, delimiter := "", ","
	switch p.Style {
	case openapi3.SerializationLabel:
		prefix = "."
	case openapi3.SerializationMatrix:
		if prefix = ";" + escape(p.name) + "="; keyed && p.Explode {
			prefix = ";"
		}
	}
	if p.Explode && prefix != "" {
		delimiter = prefix
	}
	joined, err := p.join(value, texts, keyed, delimiter, escape)
	return prefix + joined, err
}

func (p *parameter) inHeader(value any) (string, error) {
	texts, keyed, err := p.flatten(value)
	if err != nil {
		return "", err
	}
	joined, err := p.join(value, texts, keyed, ",", func(text string) string { return text })
	if err == nil && !httpguts.ValidHeaderFieldValue(joined) {
		err = errors.New("has a control character")
	}
	return joined, err
}

// pair is a member of a query or a form. Its value is escaped, and its name is not.
type pair struct{ name, value string }

var delimiters = map[string]string{openapi3.SerializationSpaceDelimited: " ", openapi3.SerializationPipeDelimited: "|"}

// inForm returns the pairs for a value. taken reports whether a name belongs to another argument, which a key of
// an exploded object must not set.
func (p *parameter) inForm(value any, taken func(name string) bool) ([]pair, error) {
	if p.Style == openapi3.SerializationDeepObject && p.mediaType == "" {
		return bracketed(p.name, value)
	}
	texts, keyed, err := p.flatten(value)
	if err != nil || len(texts) == 0 {
		return nil, err
	}
	var pairs []pair
	switch {
	case p.Explode && keyed:
		for member := range slices.Chunk(texts, 2) {
			if name, _, _ := strings.Cut(member[0], "["); name != p.name && taken(name) || name != member[0] && taken(member[0]) {
				return nil, fmt.Errorf("has the key %q, which would set another argument", member[0])
			}
			pairs = append(pairs, pair{member[0], escape(member[1])})
		}
	case p.Explode:
		for _, text := range texts {
			pairs = append(pairs, pair{p.name, escape(text)})
		}
	default:
		joined, err := p.join(value, texts, keyed, cmp.Or(delimiters[p.Style], ","), escape)
		return []pair{{p.name, joined}}, err
	}
	return pairs, nil
}

// bracketed encodes a deepObject. The specification defines only one level, but servers accept more, as in
// a[b][0]=c.
func bracketed(name string, value any) ([]pair, error) {
	var keys []string
	var values []any
	switch value := value.(type) {
	case nil:
		return nil, nil
	case []any:
		for i := range value {
			keys = append(keys, strconv.Itoa(i))
		}
		values = value
	case object:
		keys = slices.Sorted(maps.Keys(value))
		for _, key := range keys {
			values = append(values, value[key])
		}
	default:
		return []pair{{name, escape(exactjson.Text(value))}}, nil
	}
	var pairs []pair
	var size int
	for i, key := range keys {
		if key == "" || strings.ContainsAny(key, "[]") {
			return nil, fmt.Errorf("has the key %q, which would name another field", key)
		}
		inner, err := bracketed(name+"["+key+"]", values[i])
		if err != nil {
			return nil, err
		}
		// Each pair repeats its whole name, so a small value can expand into a huge one.
		for _, p := range inner {
			size += len(p.name) + len(p.value)
		}
		if pairs = append(pairs, inner...); size > maxRequestBytes || len(name) > maxNameBytes {
			return nil, errTooLarge
		}
	}
	return pairs, nil
}

func encodePairs(pairs []pair) string {
	texts := make([]string, len(pairs))
	for i, p := range pairs {
		texts[i] = escape(p.name) + "=" + p.value
	}
	return strings.Join(texts, "&")
}
