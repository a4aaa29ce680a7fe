package transcript

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const maxDepth = 1000

var (
	errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep", maxDepth)
	// lenient accepts what JavaScript and Python write and read.
	lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
)

// tree is an index of a JSON text. The type of a field differs between frameworks, and the index lets each be looked
// at after one pass over the text, without decoding those that are not needed.
type tree struct {
	text []byte
	// nodes are in the order of the text. The name of an object's member is a node too.
	nodes   []node
	decoder jsontext.Decoder
}

// node is the extent of a value in the text. after is the first node that is not inside it.
type node struct{ start, end, after int32 }

// index reads one value. The caller then sets text to what was read.
func (t *tree) index(from io.Reader) error {
	t.nodes = t.nodes[:0]
	t.decoder.Reset(from, lenient...)
	return t.indexValue()
}

func (t *tree) indexValue() error {
	at := len(t.nodes)
	if kind := t.decoder.PeekKind(); kind != '{' && kind != '[' {
		scalar, err := t.decoder.ReadValue()
		end := int32(t.decoder.InputOffset())
		t.nodes = append(t.nodes, node{start: end - int32(len(scalar)), end: end, after: int32(at + 1)})
		return err
	}
	if t.decoder.StackDepth() >= maxDepth {
		return errTooDeep
	}
	if _, err := t.decoder.ReadToken(); err != nil {
		return err
	}
	t.nodes = append(t.nodes, node{start: int32(t.decoder.InputOffset()) - 1})
	for kind := t.decoder.PeekKind(); kind != '}' && kind != ']'; kind = t.decoder.PeekKind() {
		if err := t.indexValue(); err != nil {
			return err
		}
	}
	_, err := t.decoder.ReadToken()
	t.nodes[at].end, t.nodes[at].after = int32(t.decoder.InputOffset()), int32(len(t.nodes))
	return err
}

// parse returns the value that a whole text holds, which is absent if the text is not JSON.
func (t *tree) parse(text []byte) value {
	t.text = bytes.TrimSpace(text)
	if t.index(bytes.NewReader(t.text)) != nil || int(t.nodes[0].end) != len(t.text) {
		return value{}
	}
	return value{tree: t}
}

// value is a part of a tree. The zero value is absent, which is treated as null.
type value struct {
	tree *tree
	at   int32
}

func (v value) raw() []byte {
	if v.tree == nil {
		return nil
	}
	extent := v.tree.nodes[v.at]
	return v.tree.text[extent.start:extent.end]
}

// kind is the value's first byte, or '0' for any number.
func (v value) kind() byte {
	if v.tree == nil {
		return 'n'
	}
	if first := v.tree.text[v.tree.nodes[v.at].start]; first != '-' && (first < '0' || first > '9') {
		return first
	}
	return '0'
}

func (v value) isNull() bool      { return v.kind() == 'n' }
func (v value) isTrue() bool      { return v.kind() == 't' }
func (v value) isString() bool    { return v.kind() == '"' }
func (v value) isObject() bool    { return v.kind() == '{' }
func (v value) isArray() bool     { return v.kind() == '[' }
func (v value) isContainer() bool { return v.isObject() || v.isArray() }

func (v value) describe() string {
	return map[byte]string{'n': "null", 't': "true", 'f': "false", '0': "a number", '"': "a string", '{': "an object", '[': "an array"}[v.kind()]
}

// first returns the first node inside a container, which is absent if it is empty.
func (v value) first() value {
	if v.tree == nil || v.tree.nodes[v.at].after == v.at+1 {
		return value{}
	}
	return value{v.tree, v.at + 1}
}

// elements yields nothing unless the value is an array.
func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		if !v.isArray() {
			return
		}
		for at := v.at + 1; at < v.tree.nodes[v.at].after; at = v.tree.nodes[at].after {
			if !yield(value{v.tree, at}) {
				return
			}
		}
	}
}

// members yields nothing unless the value is an object.
func (v value) members() iter.Seq2[value, value] {
	return func(yield func(name, member value) bool) {
		if !v.isObject() {
			return
		}
		for at := v.at + 1; at < v.tree.nodes[v.at].after; at = v.tree.nodes[at+1].after {
			if !yield(value{v.tree, at}, value{v.tree, at + 1}) {
				return
			}
		}
	}
}

// get returns the first of the named members that is not null. Of two members with one name, the last counts.
func (v value) get(names ...string) value {
	if !v.isObject() {
		return value{}
	}
	nodes, text := v.tree.nodes, v.tree.text
	for _, name := range names {
		var found value
		for at := v.at + 1; at < nodes[v.at].after; at = nodes[at+1].after {
			if string(text[nodes[at].start+1:nodes[at].end-1]) == name {
				found = value{v.tree, at + 1}
			}
		}
		if !found.isNull() {
			return found
		}
	}
	return value{}
}

// unquoted returns a string's content, which may share the tree's memory. It is nil for any other value.
func (v value) unquoted() []byte {
	if !v.isString() {
		return nil
	}
	raw := v.raw()
	if bytes.IndexByte(raw, '\\') < 0 && utf8.Valid(raw) {
		return raw[1 : len(raw)-1]
	}
	// The only possible error is for invalid UTF-8, which has been replaced.
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
	return text
}

func (v value) text() string { return string(v.unquoted()) }

// label returns a string's content or a number's digits.
func (v value) label() string {
	if v.kind() == '0' {
		return string(v.raw())
	}
	return v.text()
}
