package expression

import (
	"errors"
	"fmt"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
)

const (
	// Unknown is shown in the place of an expression that cannot be evaluated.
	Unknown = "?"
	// maxShownBytes keeps one large value from filling a message.
	maxShownBytes = 1024
)

var errUnclosed = errors.New("a $( has no closing parenthesis: close it, or write $$( for a literal $(")

// Text is a sentence in which each $(...) stands for the value of an expression, and $$( is a literal $(.
type Text struct {
	// literals has the text before each of the expressions, and then the text after the last.
	literals    []string
	expressions []*Expression
	reads       []Read
}

// CompileText compiles a sentence whose expressions may read only the given variables.
func CompileText(source string, allowed ...Variable) (*Text, error) {
	text, literal := &Text{}, ""
	for {
		before, rest, found := strings.Cut(source, "$(")
		if !found {
			text.literals = append(text.literals, literal+before)
			return text, nil
		}
		if strings.HasSuffix(before, "$") {
			literal, source = literal+before+"(", rest
			continue
		}
		end := closingParenthesis(rest)
		if end < 0 {
			return nil, errUnclosed
		}
		compiled, err := Compile(rest[:end], allowed...)
		if err != nil {
			return nil, fmt.Errorf("in $(%s), %w", rest[:end], err)
		}
		text.literals, text.expressions = append(text.literals, literal+before), append(text.expressions, compiled)
		text.reads, literal, source = append(text.reads, compiled.reads...), "", rest[end+1:]
	}
}

// closingParenthesis returns the position of the first ) that closes nothing and is in no string, or -1.
func closingParenthesis(source string) int {
	var quote byte
	for i, depth := 0, 0; i < len(source); i++ {
		switch char := source[i]; {
		case quote != 0 && quote != '`' && char == '\\':
			i++
		case quote != 0:
			if char == quote {
				quote = 0
			}
		case char == '"' || char == '\'' || char == '`':
			quote = char
		case char == '(':
			depth++
		case char == ')' && depth == 0:
			return i
		case char == ')':
			depth--
		}
	}
	return -1
}

// Reads lists what the text's expressions read. A nil text reads nothing.
func (t *Text) Reads() []Read {
	if t == nil {
		return nil
	}
	return t.reads
}

// Show returns the sentence with its values, which never include a secret. A nil text is "".
func (t *Text) Show(env Env) string {
	if t == nil {
		return ""
	}
	var shown strings.Builder
	for i, expression := range t.expressions {
		part := Unknown
		if value, err := expression.shown(env); err == nil {
			part = exactjson.Text(Mask(value))
		}
		if len(part) > maxShownBytes {
			part = strings.ToValidUTF8(part[:maxShownBytes], "") + "…"
		}
		shown.WriteString(t.literals[i] + part)
	}
	return shown.String() + t.literals[len(t.expressions)]
}
