package inputschema

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// serverPattern is a pattern of a tool server, whose dialect is not known. It matches a text if the server may think
// so. Only Go's engine is used, so matching takes linear time.
type serverPattern struct {
	source string
	// native is Go's reading, which decides most calls. The others are compiled only when they are needed.
	native               func() []reading
	forASCII, forUnicode func() []reading
}

// reading is a pattern as some dialect reads it. compiled is nil if Go cannot express that.
type reading struct {
	compiled     *regexp.Regexp
	splitsAstral bool
}

func newServerPattern(source string) (jsonschema.Regexp, error) {
	once := func(forUnicode bool, dialects ...dialect) func() []reading {
		return sync.OnceValue(func() []reading { return readingsOf(source, dialects, forUnicode) })
	}
	return &serverPattern{source, once(false, goDialect), once(false, otherDialects...), once(true, otherDialects...)}, nil
}

// readingsOf returns the distinct readings of a pattern.
func readingsOf(source string, dialects []dialect, forUnicode bool) (readings []reading) {
	for _, d := range dialects {
		translated, ok := d.translate(source, forUnicode)
		splits := d.splitsAstral && forUnicode
		if ok && slices.ContainsFunc(readings, func(r reading) bool { return r.compiled.String() == translated && r.splitsAstral == splits }) {
			continue
		}
		compiled, err := regexp.Compile(translated)
		if invalid, is := errors.AsType[*syntax.Error](err); is && invalid.Code == syntax.ErrMissingBracket && !d.hasEmptyClass {
			continue // A server that writes [^] does not have this dialect.
		}
		if !ok || err != nil {
			return []reading{{}}
		}
		readings = append(readings, reading{compiled, splits})
	}
	return readings
}

func (p *serverPattern) String() string { return p.source }

func (p *serverPattern) MatchString(text string) bool { return p.mayGive(true, text) }

// mayGive reports whether some server could come to this verdict on whether the text matches.
func (p *serverPattern) mayGive(verdict bool, text string) bool {
	gives := func(r reading) bool {
		if r.splitsAstral {
			return r.compiled.MatchString(splitAstral(text)) == verdict
		}
		return r.compiled == nil || r.compiled.MatchString(text) == verdict
	}
	switch {
	case slices.ContainsFunc(p.native(), gives):
		return true
	case strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }):
		return slices.ContainsFunc(p.forUnicode(), gives)
	default:
		return slices.ContainsFunc(p.forASCII(), gives)
	}
}

// surePattern matches a text only if every server thinks so.
type surePattern struct{ *serverPattern }

func (p surePattern) MatchString(text string) bool { return !p.mayGive(false, text) }

func sure(pattern jsonschema.Regexp) jsonschema.Regexp { return surePattern{pattern.(*serverPattern)} }
