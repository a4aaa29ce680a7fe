package inputschema

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// dialect says how one family of tool servers reads a regular expression, where that differs from Go.
type dialect struct {
	// classes holds the members of \d, \s and \w, by their letter. unicodeClasses replaces it for a text that is not ASCII.
	classes, unicodeClasses map[byte]string
	// end and dot are what $ and . stand for.
	end, dot string
	// nestsClasses is true if a [ in a class can open another, as in [[:alpha:]].
	nestsClasses bool
	// hasEmptyClass is true if a ] at the start of a class ends it, as in [^].
	hasEmptyClass bool
	// hasOpenRepeat is true if {,3} means {0,3}.
	hasOpenRepeat bool
	// splitsAstral is true if a character such as an emoji counts as two.
	splitsAstral bool
}

var (
	ecmaSpace = map[byte]string{'s': `\s\v\x{feff}\pZ`}

	goDialect = dialect{end: `$`, dot: `.`, nestsClasses: true}
	// otherDialects are ECMA-262 with and without the flag u, Python, and Rust, which Pydantic uses.
	otherDialects = []dialect{
		{end: `$`, dot: `[^\n\r\x{2028}\x{2029}]`, classes: ecmaSpace, hasEmptyClass: true},
		{end: `$`, dot: `[^\n\r\x{2028}\x{2029}]`, classes: ecmaSpace, hasEmptyClass: true, splitsAstral: true},
		{
			end: `(?:\n?$)`, dot: `.`, hasOpenRepeat: true, classes: map[byte]string{'s': `\s\v\x1c-\x1f`},
			unicodeClasses: map[byte]string{'d': `\p{Nd}`, 's': `\s\v\x1c-\x1f\x85\pZ`, 'w': `\pL\pN_`},
		},
		{
			end: `$`, dot: `.`, nestsClasses: true,
			unicodeClasses: map[byte]string{'d': `\p{Nd}`, 's': `\s\v\x85\pZ`, 'w': `\pL\pM\p{Nd}\p{Nl}\p{Pc}\x{200c}\x{200d}`},
		},
	}

	// escapeSequence matches one escape, or else a lone backslash.
	escapeSequence = regexp.MustCompile(`(?s)^\\(?:u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[upPx]\{[^}]*\}|Q.*?(?:\\E|$)|.|$)`)
	propertyPrefix = regexp.MustCompile(`\{(?:General_Category|gc|Script|sc)=`)
	posixClass     = regexp.MustCompile(`^\[:\^?[a-z]+:\]`)
	openRepeat     = regexp.MustCompile(`^\{,\d*\}`)
)

// translation rewrites a pattern in Go's syntax, one token at a time.
type translation struct {
	dialect
	forUnicode bool
	// inClass is true between brackets. nested is true once a class has had a [ that may open another.
	inClass, nested bool
	// impossible is true if the pattern has a part that Go would accept, but cannot read as the dialect does.
	impossible bool
}

// translate returns the pattern that Go reads as the dialect reads source. Parts that Go lacks, such as a lookahead,
// are copied, so that the result does not compile.
func (d dialect) translate(source string, forUnicode bool) (translated string, ok bool) {
	t := translation{dialect: d, forUnicode: forUnicode && d.unicodeClasses != nil}
	if t.forUnicode {
		t.classes = d.unicodeClasses
	}
	var out strings.Builder
	for source != "" {
		var read, written string
		switch {
		case source[0] == '\\':
			read = escapeSequence.FindString(source)
			written = t.escape(read)
		case t.inClass:
			read, written = t.member(source)
		default:
			read, written = t.token(source)
		}
		out.WriteString(written)
		source = source[len(read):]
	}
	return out.String(), !t.impossible
}

// token translates the start of a text that is outside a class.
func (t *translation) token(rest string) (read, written string) {
	switch {
	case rest[0] == '$':
		return "$", t.end
	case rest[0] == '.':
		return ".", t.dot
	case t.hasEmptyClass && strings.HasPrefix(rest, "[^]"):
		return "[^]", `[\s\S]`
	case t.hasEmptyClass && strings.HasPrefix(rest, "[]"):
		return "[]", `[^\s\S]`
	case rest[0] == '[':
		t.inClass = true
		read = rest[:len(rest)-len(strings.TrimPrefix(strings.TrimPrefix(rest[1:], "^"), "]"))]
		return read, read
	case t.hasOpenRepeat && openRepeat.MatchString(rest):
		return "{", "{0"
	case rest[0] == ']' && t.nested:
		t.impossible = true
	}
	return rest[:1], rest[:1]
}

// member translates the start of a text that is inside a class.
func (t *translation) member(rest string) (read, written string) {
	switch {
	case t.nestsClasses && posixClass.MatchString(rest):
		read = posixClass.FindString(rest)
		return read, read
	case rest[0] == '[':
		t.nested = t.nestsClasses
		return "[", `\[`
	case rest[0] == ']':
		t.inClass = false
	case strings.HasPrefix(rest, "&&"): // This is an intersection in Java and Rust.
		t.impossible = true
	}
	return rest[:1], rest[:1]
}

func (t *translation) escape(sequence string) string {
	if len(sequence) < 2 {
		return sequence
	}
	switch letter := sequence[1]; letter {
	case 'd', 's', 'w', 'D', 'S', 'W':
		lower := strings.ToLower(sequence)[1]
		if members := t.classes[lower]; members != "" {
			return t.class(members, letter != lower)
		}
	case 'b', 'B': // Go knows only the boundaries of ASCII words.
		t.impossible = t.impossible || t.forUnicode
	case 'Z': // It allows a final newline in Java and .NET.
		return strings.Replace(t.end, "$", `\z`, 1)
	case 'p', 'P':
		return propertyPrefix.ReplaceAllString(sequence, "{")
	case 'u', 'U':
		code, err := strconv.ParseInt(strings.Trim(sequence[2:], "{}"), 16, 32)
		t.impossible = t.impossible || err != nil || utf16.IsSurrogate(rune(code))
		return fmt.Sprintf(`\x{%x}`, code)
	case '1', '2', '3', '4', '5', '6', '7', '8', '9': // Go would read some backreferences as octal numbers.
		t.impossible = true
	}
	return sequence
}

// class spells out the ranges of a class, because Go cannot put a negated class inside another.
func (t *translation) class(members string, negated bool) string {
	if negated {
		members = "^" + members
	}
	parsed, _ := syntax.Parse("["+members+"]", syntax.Perl) // The members are constants.
	var ranges strings.Builder
	for i := 0; i < len(parsed.Rune); i += 2 {
		fmt.Fprintf(&ranges, `\x{%x}-\x{%x}`, parsed.Rune[i], parsed.Rune[i+1])
	}
	if t.inClass {
		return ranges.String()
	}
	return "[" + ranges.String() + "]"
}

// splitAstral puts two characters in the place of each that UTF-16 writes as a surrogate pair.
func splitAstral(text string) string {
	var split []byte
	for _, r := range text {
		if utf16.RuneLen(r) == 2 {
			r, split = utf8.RuneError, utf8.AppendRune(split, utf8.RuneError)
		}
		split = utf8.AppendRune(split, r)
	}
	return string(split)
}
