package store

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/klauspost/compress/s2"

	"convoy.dev/convoy/runtime/protocol/recording"
)

// A batch is the byte batchFormat, followed by a compressed sequence of events. They are encoded as CBOR, which copies a
// tool server's answer where JSON would check it byte by byte.
const (
	batchFormat = 1
	// batchBytes is the size at which a batch is closed, before it is compressed.
	batchBytes = 1 << 20
)

var (
	eventEncoding, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.UserBufferEncMode()
	eventDecoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, DefaultMapType: reflect.TypeFor[map[string]any]()}.DecMode()
)

// batch is a row of the table recordings. Its times are in milliseconds.
type batch struct {
	madeAt, id, untilAt int64
	caller              string
	events              int
	encoded             []byte
}

// batchBuffers are reused, because growing a megabyte for each batch costs half as much as compressing it.
var batchBuffers = sync.Pool{New: func() any { return new(buffers) }}

type buffers struct {
	plain      bytes.Buffer
	compressed []byte
}

// batchesOf puts each caller's events in rows of their own, so that erasing a caller only has to delete rows.
func batchesOf(events []*recording.Event) (batches []*batch, err error) {
	byCaller := map[string][]*recording.Event{}
	for _, event := range events {
		byCaller[event.Caller] = append(byCaller[event.Caller], event)
	}
	reused := batchBuffers.Get().(*buffers)
	defer batchBuffers.Put(reused)
	plain := &reused.plain
	id := time.Now().UnixNano()
	for caller, left := range byCaller {
		for ; len(left) > 0; id++ {
			next := &batch{id: id, caller: caller, madeAt: left[0].Time.UnixMilli()}
			for plain.Reset(); len(left) > 0 && plain.Len() < batchBytes; left = left[1:] {
				if err := eventEncoding.MarshalToBuffer(left[0], plain); err != nil {
					return nil, err
				}
				at := left[0].Time.UnixMilli()
				next.madeAt, next.untilAt, next.events = min(next.madeAt, at), max(next.untilAt, at), next.events+1
			}
			reused.compressed = s2.Encode(reused.compressed[:cap(reused.compressed)], plain.Bytes())
			next.encoded = slices.Concat([]byte{batchFormat}, reused.compressed)
			batches = append(batches, next)
		}
	}
	return batches, nil
}

// decodeBatch decodes each event of a batch into a T, which may have only some of an event's fields.
func decodeBatch[T any](b *batch) (events []*T, err error) {
	if len(b.encoded) == 0 || b.encoded[0] != batchFormat {
		return nil, fmt.Errorf("the recording from %s was written by a later version of Convoy", time.UnixMilli(b.madeAt).UTC().Format(time.RFC3339))
	}
	rest, err := s2.Decode(nil, b.encoded[1:])
	for err == nil && len(rest) > 0 {
		events = append(events, new(T))
		rest, err = eventDecoding.UnmarshalFirst(rest, events[len(events)-1])
	}
	if err != nil {
		return nil, fmt.Errorf("the recording from %s cannot be decoded: %w", time.UnixMilli(b.madeAt).UTC().Format(time.RFC3339), err)
	}
	return events, nil
}
