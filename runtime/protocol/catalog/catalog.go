// Package catalog holds every sentence that the gateway shows to agents and people, in English and French.
package catalog

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nicksnyder/go-i18n/v2/i18n"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/language"
)

//go:embed *.yaml
var files embed.FS

var localizers, texts = load("en", "fr")

func load(languages ...string) (map[string]*i18n.Localizer, map[string]map[string]string) {
	bundle := i18n.NewBundle(language.English)
	bundle.RegisterUnmarshalFunc("yaml", yaml.Unmarshal)
	localizers, texts := map[string]*i18n.Localizer{}, map[string]map[string]string{}
	for _, code := range languages {
		file, err := bundle.LoadMessageFileFS(files, code+".yaml")
		if err != nil {
			panic(err)
		}
		localizers[code], texts[code] = i18n.NewLocalizer(bundle, code), map[string]string{}
		for _, message := range file.Messages {
			texts[code][message.ID] = message.Other
		}
	}
	return localizers, texts
}

// Phrase is an entry of the catalog, with blanks (template fields) to fill.
type Phrase struct {
	id     string
	blanks []string
}

var blank = regexp.MustCompile(`{{\.(\w+)}}`)

// Define declares an entry and the order of its blanks. It panics unless each language has the entry with exactly
// those blanks. Call it in a package-level variable, so that any test of the package finds a mistake.
func Define(id string, blanks ...string) Phrase {
	for code, entries := range texts {
		var found []string
		for _, match := range blank.FindAllStringSubmatch(entries[id], -1) {
			found = append(found, match[1])
		}
		slices.Sort(found)
		if entries[id] == "" || !slices.Equal(slices.Compact(found), slices.Sorted(slices.Values(blanks))) {
			panic(fmt.Sprintf("%s.yaml lacks %s with the blanks %v", code, id, blanks))
		}
	}
	return Phrase{id, blanks}
}

// Sentence is a phrase with its blanks filled, before a language is chosen.
type Sentence struct {
	phrase Phrase
	values []any
}

// With fills the blanks in order. Values are inserted as text, and are never evaluated as templates.
func (p Phrase) With(values ...any) Sentence { return Sentence{p, values} }

// AnyOf fills a blank with alternatives: "a, b or c". A plain []string is written as "a, b, c".
type AnyOf []string

// OneOf is like AnyOf, for alternatives that may be sentences themselves.
type OneOf []any

var or = Define("Or", "First", "Last")

// In renders the sentence in the language with this code.
func (s Sentence) In(code string) string {
	data := make(map[string]any, len(s.values))
	for i, value := range s.values {
		data[s.phrase.blanks[i]] = formatValue(value, code)
	}
	return localizers[code].MustLocalize(&i18n.LocalizeConfig{MessageID: s.phrase.id, TemplateData: data})
}

func formatValue(value any, code string) any {
	switch v := value.(type) {
	case Sentence:
		return v.In(code)
	case []string:
		return strings.Join(v, ", ")
	case OneOf:
		texts := make(AnyOf, len(v))
		for i, alternative := range v {
			texts[i] = fmt.Sprint(formatValue(alternative, code))
		}
		return formatValue(texts, code)
	case AnyOf:
		if len(v) < 2 {
			return strings.Join(v, "")
		}
		return or.With([]string(v[:len(v)-1]), v[len(v)-1]).In(code)
	default:
		return v
	}
}
