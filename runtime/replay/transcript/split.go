package transcript

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	errCutOff      = errors.New("the JSON is cut off before its end")
	errArrayCutOff = errors.New("the array of conversations is cut off before its end")
)

// splitter finds the conversations of a file, whether they follow one another or are the elements of an array.
type splitter struct {
	name    string
	options Options
	text    *window
	tree    tree

	inArray bool
	// afterBroken is true if the latest value was not JSON, so that the brackets around it may have been skipped with it.
	afterBroken bool
	// onLine counts the conversations that have started on line.
	line, onLine int
}

// next returns a conversation's JSON, which is valid until the next call. At the end it returns io.EOF.
func (s *splitter) next() (root value, place string, err error) {
	for separated := false; ; {
		c, ok := s.text.skipSpace()
		startsLine := !s.text.midLine && s.text.indent == 0
		switch {
		case s.inArray && (!ok || c == '[' && startsLine && !separated):
			if s.inArray = false; !s.afterBroken {
				s.onLine++ // It is placed after the last element, because this line may start another conversation.
				return value{}, fmt.Sprintf("%s:%d#%d", s.name, s.line, s.onLine), errArrayCutOff
			}
		case !ok:
			return value{}, "", io.EOF
		case c == ',':
			separated = true
			s.text.consume(1)
		case c == ']':
			s.inArray = false
			s.text.consume(1)
		case c == '[' && !s.inArray && s.opensConversations():
			s.inArray, separated = true, true
			s.text.consume(1)
		case c == 0xEF && bytes.HasPrefix(s.peekUpTo(3), []byte("\ufeff")): // Files that were joined each bring their own mark.
			s.text.start += 3
		default:
			place = s.place()
			root, err = s.take()
			return root, place, err
		}
	}
}

func (s *splitter) peekUpTo(n int) []byte {
	s.text.peek(n - 1)
	return s.text.unread()[:min(n, len(s.text.unread()))]
}

func (s *splitter) place() string {
	if s.line != s.text.line {
		s.line, s.onLine = s.text.line, 0
	}
	s.onLine++
	place := s.name + ":" + strconv.Itoa(s.line)
	if s.text.midLine {
		place += "#" + strconv.Itoa(s.onLine)
	}
	return place
}

// opensConversations reports whether the array that starts here holds conversations, and not the messages of one.
func (s *splitter) opensConversations() bool {
	offset := 1
	c, _ := s.text.peek(offset)
	for ; isSpace(c) && offset < maxConversationBytes; c, _ = s.text.peek(offset) {
		offset++
	}
	first, err := s.parseAt(offset)
	if err != nil {
		return c == '{' || c == '[' || c == ']'
	}
	return !s.options.isLoneMessage(first)
}

func (s *splitter) parseAt(offset int) (value, error) {
	if err := s.tree.index(&lookahead{text: s.text, offset: offset}); err != nil {
		return value{}, err
	}
	s.tree.text = s.text.unread()[offset:]
	return value{tree: &s.tree}, nil
}

// take consumes one value, or skips what was meant to be one.
func (s *splitter) take() (value, error) {
	root, err := s.parseAt(0)
	if s.afterBroken = err != nil; err == nil && (s.inArray || root.isContainer()) {
		s.text.consume(len(root.raw()))
		return root, nil
	}
	if err == nil { // A line of plain text may start with a number, such as a date.
		err = errors.New("this is not a conversation, which is a JSON object or an array of messages")
	} else {
		err = s.explain(err)
	}
	indent, sharesLine := s.text.indent, s.text.midLine
	if s.inArray && s.skipElementOnLine() {
		return value{}, err
	}
	if s.inArray && sharesLine && !errors.Is(err, errCutOff) {
		err = fmt.Errorf("%w; the rest of the line is skipped with it", err)
	}
	s.skipLinesOfValue(indent)
	if sharesLine && !s.text.midLine && s.text.indent == 0 { // The array was one line of a file that has others.
		s.inArray = false
	}
	return value{}, err
}

// explain rewords the decoder's error for the value that starts here.
func (s *splitter) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, errTooLarge):
		return errTooLarge
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return errCutOff
	case !ok:
		return err
	}
	offset := min(int(syntax.ByteOffset), len(s.text.unread()))
	around := s.peekUpTo(offset + len("Infinity"))
	before, rest := around[:offset], around[offset:]
	_, later, spansLines := bytes.Cut(before, []byte{'\n'})
	startsValue := func(text []byte) bool { return len(text) > 0 && (text[0] == '{' || text[0] == '[') }
	switch {
	case !spansLines && len(rest) > 0 && (rest[0] == '\n' || rest[0] == '\r'), spansLines && startsValue(later), spansLines && len(later) == 0 && startsValue(rest):
		return errCutOff
	case bytes.HasPrefix(rest, []byte("NaN")), bytes.HasPrefix(rest, []byte("Infinity")):
		err = errors.New("JSON has no NaN or Infinity, so write null instead")
	default:
		err = syntax.Err
	}
	if spansLines {
		return fmt.Errorf("invalid JSON on line %d: %w", s.text.line+bytes.Count(before, []byte{'\n'}), err)
	}
	return fmt.Errorf("invalid JSON: %w", err)
}

// skipElementOnLine skips a broken element by its brackets. It returns false if the line ends first.
func (s *splitter) skipElementOnLine() bool {
	var depth int
	var inString, escaped bool
	for c, ok := s.text.peek(0); ok && c != '\n'; c, ok = s.text.peek(0) {
		switch {
		case escaped:
			escaped = false
		case inString:
			inString, escaped = c != '"', c == '\\'
		case depth <= 0 && (c == ',' || c == ']'):
			return true
		case c == '"':
			inString = true
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		s.text.consume(1)
	}
	return false
}

// skipLinesOfValue skips a broken value by its layout: this line, those that are indented further, and its closing brackets.
func (s *splitter) skipLinesOfValue(indent int) {
	s.text.skipLine()
	c, ok := s.text.skipSpace()
	for ; ok && (s.text.indent > indent || c == '"'); c, ok = s.text.skipSpace() {
		s.text.skipLine()
	}
	for ; c == '}' || c == ']'; c, _ = s.text.peek(0) {
		s.text.consume(1)
	}
}
