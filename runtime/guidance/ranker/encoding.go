package ranker

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

// FormatVersion must change whenever the layout below changes, or the meaning of any feature or signal. Stored
// weights are useless with different features.
const FormatVersion = 2

const magic = "convoy-ranker\n"

// ErrFormat is returned for a model that another version of Convoy stored. The caller should train a new model.
var ErrFormat = errors.New("the stored model has another format version")

var errCorrupt = errors.New("the stored model is corrupt")

var order = binary.LittleEndian

// A codec either reads or writes, so that layout can list each field once for both directions.
type codec struct {
	data    []byte
	reading bool
	err     error
}

func (c *codec) value(pointer any) {
	switch {
	case c.err != nil:
	case c.reading:
		var n int
		n, c.err = binary.Decode(c.data, order, pointer)
		c.data = c.data[n:]
	default:
		c.data, c.err = binary.Append(c.data, order, pointer)
	}
}

func list[T byte | uint32 | float32](c *codec, values *[]T) {
	n := uint32(len(*values))
	c.value(&n)
	if c.reading {
		if c.err != nil || uint64(n) > uint64(len(c.data)) {
			c.err = errCorrupt
			return
		}
		*values = make([]T, n)
	}
	c.value(*values)
}

// layout reads or writes each field of the model. It includes the calibrator, so that a proven model scores the
// same after an upgrade that changes the built-in coefficients.
func (m *Model) layout(c *codec) {
	list(c, &m.twins)
	if c.reading {
		m.names = make([]string, len(m.twins))
	}
	for i := range m.names {
		name := []byte(m.names[i])
		list(c, &name)
		if c.reading {
			m.names[i] = string(name)
		}
	}
	c.value(&m.calibrator)
	c.value(&m.correction)
	c.value(&m.data.space.unseen)
	d := &m.data
	list(c, &d.space.hashes)
	list(c, &d.neighbourClasses)
	list(c, &d.descriptionClasses)
	for _, x := range []*index{&d.linear, &d.neighbours, &d.classTerms, &d.descriptions} {
		list(c, &x.starts)
		list(c, &x.vectors)
	}
	for _, values := range d.floats() {
		list(c, values)
	}
}

func (m *modelData) floats() []*[]float32 {
	return []*[]float32{
		&m.space.weights, &m.space.centre, &m.sizes, &m.cohesions, &m.lengths,
		&m.linear.values, &m.neighbours.values, &m.classTerms.values, &m.descriptions.values,
	}
}

// MarshalBinary encodes the model. Equal models produce equal bytes.
func (m *Model) MarshalBinary() ([]byte, error) {
	c := codec{data: order.AppendUint32([]byte(magic), FormatVersion)}
	m.layout(&c)
	if c.err != nil {
		return nil, fmt.Errorf("writing the model: %w", c.err)
	}
	return order.AppendUint32(c.data, crc32.ChecksumIEEE(c.data)), nil
}

// Unmarshal decodes the output of MarshalBinary.
func Unmarshal(data []byte) (*Model, error) {
	const header, trailer = len(magic) + 4, 4
	if len(data) < header+trailer || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, fmt.Errorf("%w: it has no header", errCorrupt)
	}
	if version := order.Uint32(data[len(magic):]); version != FormatVersion {
		return nil, fmt.Errorf("%w: %d, not %d", ErrFormat, version, FormatVersion)
	}
	end := len(data) - trailer
	if crc32.ChecksumIEEE(data[:end]) != order.Uint32(data[end:]) {
		return nil, fmt.Errorf("%w: its checksum is wrong", errCorrupt)
	}
	m, c := &Model{}, codec{data: data[header:end], reading: true}
	m.layout(&c)
	if c.err != nil || len(c.data) > 0 || m.indexNames() != nil || !m.consistent() {
		return nil, fmt.Errorf("%w: its contents are inconsistent", errCorrupt)
	}
	return m, nil
}

// consistent checks the invariants that scoring relies on when it indexes a slice.
func (m *Model) consistent() bool {
	d, classes := &m.data, len(m.names)+1
	return below(m.twins, len(m.names)) && below(d.neighbourClasses, classes) &&
		len(d.space.weights) == len(d.space.hashes) && below(d.descriptionClasses, classes) &&
		len(d.sizes) == classes && len(d.cohesions) == classes && len(d.lengths) == classes &&
		d.linear.consistent(d.space.size(), classes) && d.neighbours.consistent(d.space.size(), len(d.neighbourClasses)) &&
		d.classTerms.consistent(d.space.size(), classes) && d.descriptions.consistent(d.space.size(), len(d.descriptionClasses)) &&
		!slices.ContainsFunc(d.space.hashes, func(hash uint32) bool { return kindOf(hash) >= kinds }) &&
		!slices.ContainsFunc(d.floats(), func(values *[]float32) bool { return !finite(*values) })
}

func (x *index) consistent(terms, vectors int) bool {
	return len(x.starts) == terms+1 && slices.IsSorted(x.starts) && int(x.starts[terms]) == len(x.vectors) &&
		len(x.values) == len(x.vectors) && below(x.vectors, vectors)
}

func below(values []uint32, limit int) bool {
	return len(values) == 0 || uint64(slices.Max(values)) < uint64(limit)
}
