// Package yamldoc parses YAML and JSON into trees that keep line numbers, the order of keys and the exact digits
// of numbers. It limits the expansion of aliases, and marks the scalars that YAML 1.1 and 1.2 read differently.
package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// SyntaxError is an error in a file's YAML or JSON.
type SyntaxError struct {
	Line    int
	Message string
	// Path locates the error inside its document, if known.
	Path string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Parse parses YAML 1.2 or JSON, and returns each non-empty document. Its error is a *SyntaxError.
func Parse(content []byte) ([]*Node, error) {
	roots, err := Roots(content)
	if err != nil {
		return nil, err
	}
	documents, expander := make([]*Node, len(roots)), new(Expander)
	for i, root := range roots {
		var syntaxErr *SyntaxError
		if documents[i], syntaxErr = expander.Expand(root); syntaxErr != nil {
			return nil, syntaxErr
		}
	}
	return documents, nil
}

// Roots parses YAML or JSON, and returns the unexpanded root of each non-empty document. On a *SyntaxError, it
// also returns the roots before the error.
func Roots(content []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	// Concatenated files keep their byte order marks, which the parser would read as text.
	content = bytes.ReplaceAll(content, []byte("\n\ufeff"), []byte("\n"))
	decoder := yaml.NewDecoder(bytes.NewReader(unescapeJSON(content)))
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil:
			return roots, syntaxError(err, content)
		case len(document.Content) > 0 && document.Content[0].ShortTag() != "!!null":
			if syntaxErr := foreignAlias(&document, map[*yaml.Node]bool{}); syntaxErr != nil {
				return roots, syntaxErr
			}
			roots = append(roots, document.Content[0])
		}
	}
}

// foreignAlias returns an error for an alias whose anchor is in another document. This parser would accept it, but
// YAML forbids it and kubectl rejects it.
func foreignAlias(from *yaml.Node, anchors map[*yaml.Node]bool) *SyntaxError {
	if from.Anchor != "" {
		anchors[from] = true
	}
	if from.Kind == yaml.AliasNode && !anchors[from.Alias] {
		return &SyntaxError{Line: from.Line, Message: fmt.Sprintf(
			"the anchor &%s is in another document, on line %d, and an alias cannot cross ---: repeat the value here",
			from.Value, from.Alias.Line)}
	}
	for _, inner := range from.Content {
		if syntaxErr := foreignAlias(inner, anchors); syntaxErr != nil {
			return syntaxErr
		}
	}
	return nil
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxError(err error, content []byte) *SyntaxError {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // The parser omits the number for the first line.
	return &SyntaxError{Line: max(line, 1), Message: "this is not valid YAML or JSON in UTF-8 or UTF-16: " + parts[2] + hint(content, line)}
}

// commonMistakes are mistakes that the parser's own errors do not explain.
var commonMistakes = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`(?m)(:|^ *)\x{A0}`), "replace the no-break space with a plain one"},
	{regexp.MustCompile(`(?m)^\s*//`), "JSON has no comments, and YAML's start with #"},
}

// hint looks for a common mistake on a line and on the lines next to it, because the parser may report the wrong
// line.
func hint(content []byte, line int) string {
	lines := bytes.SplitN(content, []byte("\n"), line+3)
	near := bytes.Join(lines[min(max(line-2, 0), len(lines)):min(line+1, len(lines))], []byte("\n"))
	for _, mistake := range commonMistakes {
		if mistake.pattern.Match(near) {
			return ": " + mistake.hint
		}
	}
	return ""
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\.|[\x7f-\x{9f}\x{2028}\x{2029}\x{fffe}\x{ffff}]`)

// unescapeJSON rewrites the two JSON escapes that the YAML parser does not support: \/ and surrogate pairs. It
// also escapes the characters that JSON allows literally, but that YAML rejects or treats as a line break.
func unescapeJSON(content []byte) []byte {
	if !json.Valid(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		return content
	}
	return jsonEscape.ReplaceAllFunc(content, func(escape []byte) []byte {
		if escape[0] != '\\' {
			return fmt.Appendf(nil, `\u%04x`, bytes.Runes(escape)[0])
		}
		var character string
		if len(escape) == 2 && escape[1] != '/' || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil {
			return escape
		}
		return []byte(character)
	})
}
