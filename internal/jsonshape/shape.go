// Package jsonshape measures JSON text without decoding it. A text of tiny values takes forty times its size once
// decoded, so limiting its length does not limit memory or time.
package jsonshape

// MaxDepth is the maximum nesting depth of external input. It matches the MCP SDK's limit, and is far enough below
// the limit of encoding/json that a room which contains the value can still be decoded.
const MaxDepth = 1000

// Shape is the size of a JSON text's tree. It is meaningless for invalid JSON.
type Shape struct {
	// Values counts the keys and values at every level. An empty list or object counts twice.
	Values int
	// Members counts the members of the outermost list or object.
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
