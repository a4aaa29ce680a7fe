// Package jsonshape measures JSON text without decoding it. Decoded, a text of tiny values takes forty
// times its size, so its length alone bounds neither memory nor time.
package jsonshape

// MaxDepth is how deeply what comes from outside may nest. It is the MCP SDK's limit too, and far
// enough below that of encoding/json for a room to hold the value and still be read.
const MaxDepth = 1000

// Shape is the size of a JSON text's tree. That of a text which is not JSON means nothing.
type Shape struct {
	// Values counts the keys and the values at every level, and an empty list or object twice.
	Values int
	// Members counts those of the outermost list or object.
	Members int
	Depth   int
}

// Of measures a text in one pass.
func Of(text []byte) Shape {
	s, depth, quoted := Shape{Values: 1, Members: 1}, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
			s.Values, s.Depth = s.Values+1, max(s.Depth, depth)
		case c == ']' || c == '}':
			depth--
		case c == ',' && depth == 1:
			s.Values, s.Members = s.Values+1, s.Members+1
		case c == ',' || c == ':':
			s.Values++
		}
	}
	return s
}
