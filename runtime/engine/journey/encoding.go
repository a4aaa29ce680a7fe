package journey

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

// RoomFormat is the format in which rooms are stored. It must increase whenever a room gains a field, because a
// replica that does not know the field would drop it.
const RoomFormat = 5

// Errors from DecodeRoom.
var (
	ErrNewerRoom   = errors.New("a later version of Convoy wrote the room")
	ErrDamagedRoom = errors.New("the room cannot be decoded")
)

// EncodeRoom returns a room's stored form: the JSON array [format, room]. Format 1 was the bare object. Its
// readers do not check the format, so only a value that is not an object stops them from rewriting a room.
//
// An argument that has the same value in its line's item is stored only there, and named in ArgsInItem.
func EncodeRoom(room *Room) []byte {
	packed := *room
	packed.Lines, packed.Stranded = packLines(room.Lines), packLines(room.Stranded)
	return exactjson.Encode([]any{RoomFormat, &packed})
}

// DecodeRoom decodes a stored room of this format or an earlier one. current is false if it was migrated.
func DecodeRoom(stored []byte) (room *Room, current bool, err error) {
	format, body := 1, stored
	if rest, versioned := bytes.CutPrefix(stored, []byte("[")); versioned {
		number, rest, _ := bytes.Cut(rest, []byte(","))
		format, _ = strconv.Atoi(string(number))
		body = bytes.TrimSuffix(rest, []byte("]"))
	}
	switch {
	case format > RoomFormat:
		return nil, false, fmt.Errorf("%w, in format %d", ErrNewerRoom, format)
	case format >= 2: // Formats 3 to 5 only added fields.
		err = exactjson.DecodeInto(body, &room)
	case format == 1:
		room, err = decodeFormat1(body)
	default:
		err = errors.New("it has no format number")
	}
	if err == nil && !room.isComplete() {
		err = errors.New("a part of it is missing")
	}
	if err != nil {
		return nil, false, fmt.Errorf("%w: %w", ErrDamagedRoom, err)
	}
	for _, line := range slices.Concat(room.Lines, room.Stranded) {
		line.eachArgs(line.unpack)
	}
	return room, format == RoomFormat, nil
}

func decodeFormat1(body []byte) (*Room, error) {
	var old struct {
		Room
		Submit *struct {
			Submit
			// Fingerprint was set if the receipt belonged to an idempotency key.
			Fingerprint string `json:"fingerprint"`
		} `json:"submit"`
	}
	if err := exactjson.DecodeInto(body, &old); err != nil || !old.isComplete() {
		return nil, err
	}
	room := &old.Room
	if room.Journey != nil {
		room.Journey.ID = room.nextJourneyID()
	}
	for _, line := range slices.Concat(room.Lines, room.Stranded) {
		for _, call := range filter(line.Calls, func(call *Call) bool { return call.Key != "" }) {
			call.Attempt, line.Attempts = 1, 1
		}
		if old.Submit != nil && old.Submit.Fingerprint != "" && slices.Contains(old.Submit.Lines, line.ID) {
			line.ClientKey, old.Submit.Receipt = ClientKey{old.Submit.Receipt, old.Submit.Fingerprint}, ""
		}
	}
	if old.Submit != nil {
		room.Submit = &old.Submit.Submit
	}
	return room, nil
}

// isComplete reports whether a decoded room has every part that the engine reads without a nil check.
func (r *Room) isComplete() bool {
	if r == nil || r.UID == "" || slices.Contains(r.Offers, nil) || slices.Contains(r.Predictions, nil) || slices.Contains(r.Writes.Latest, nil) ||
		slices.Contains(r.Reads, nil) || r.AuditReads != nil && slices.Contains(r.AuditReads.Reads, nil) || !r.stored().isComplete() ||
		hasNil(r.History) || slices.ContainsFunc(slices.Collect(maps.Values(r.History)), func(h *History) bool { return slices.Contains(h.Entries, nil) }) {
		return false
	}
	brokenLine := func(line *Line) bool {
		return line == nil || line.Approval != nil && slices.Contains(line.Approval.Calls, nil) ||
			line.Undo != nil && (slices.Contains(line.Undo.Calls, nil) || hasNil(line.Undo.Archives)) ||
			slices.ContainsFunc(line.Calls, func(call *Call) bool {
				return call == nil || line.Undo != nil && line.undoCall(call.Name) == nil || call.Intent == nil && (call.State == protocol.Unknown || call.State == protocol.Sending)
			})
	}
	brokenReport := func(report *protocol.CallReport) bool {
		return report == nil || (report.State == protocol.Sending || r.Submit.Undo) && !slices.ContainsFunc(r.linesOf(report), func(line *Line) bool {
			return line.call(report.Call) != nil
		})
	}
	return !slices.ContainsFunc(slices.Concat(r.Lines, r.Stranded), brokenLine) && (r.Submit == nil || !slices.ContainsFunc(r.Submit.Calls, brokenReport) &&
		(!r.Submit.Undo || slices.ContainsFunc(r.Stranded, func(line *Line) bool { return line.Undo != nil && slices.Equal(r.Submit.Lines, []string{line.ID}) })))
}

func (p *Procedure) isComplete() bool {
	return !hasNil(p.Answers) && !hasNil(p.Runs) && !hasNil(p.Choices) && !hasNil(p.Waits) && !hasNil(p.Archives) &&
		!slices.ContainsFunc(slices.Collect(maps.Values(p.Answers)), func(answer *plan.Answer) bool { return answer.Read == nil })
}

func hasNil[T any](byPath map[string]*T) bool {
	return slices.Contains(slices.Collect(maps.Values(byPath)), nil)
}

// packLines returns the stored form of the lines. It copies every part that it changes.
func packLines(lines []*Line) []*Line {
	packed := copies(lines)
	for _, line := range packed {
		line.Calls = copies(line.Calls)
		for _, call := range filter(line.Calls, func(call *Call) bool { return call.Intent != nil }) {
			call.Intent = new(*call.Intent)
		}
		if line.Approval != nil {
			line.Approval = new(*line.Approval)
			line.Approval.Calls = copies(line.Approval.Calls)
		}
		line.eachArgs(line.pack)
	}
	return packed
}

func copies[T any](list []*T) []*T {
	copied := slices.Clone(list)
	for i, element := range list {
		copied[i] = new(*element)
	}
	return copied
}

// eachArgs calls visit for every set of arguments that a line holds.
func (l *Line) eachArgs(visit func(args *map[string]any, inItem *[]string)) {
	visit(&l.Args, &l.ArgsInItem)
	for _, call := range l.Calls {
		if call.Intent != nil {
			visit(&call.Intent.Args, &call.Intent.ArgsInItem)
		}
	}
	if l.Approval != nil {
		for _, call := range l.Approval.Calls {
			visit(&call.Args, &call.ArgsInItem)
		}
	}
}

func (l *Line) pack(args *map[string]any, inItem *[]string) {
	for name, value := range *args {
		if held, has := l.Item[name]; has && reflect.DeepEqual(held, value) {
			*inItem = append(*inItem, name)
		}
	}
	if len(*inItem) == 0 {
		return
	}
	slices.Sort(*inItem)
	*args = maps.Clone(*args)
	for _, name := range *inItem {
		delete(*args, name)
	}
}

func (l *Line) unpack(args *map[string]any, inItem *[]string) {
	if *args == nil && len(*inItem) > 0 {
		*args = map[string]any{}
	}
	for _, name := range *inItem {
		(*args)[name] = l.Item[name]
	}
	*inItem = nil
}

// storedReceipt adds the tool server's own result, which is not part of an answer's JSON form.
type storedReceipt struct {
	Receipt
	Raw json.RawMessage `json:"raw,omitempty"`
}

// EncodeReceipt returns a receipt's stored form, or nil if receipt is nil.
func EncodeReceipt(receipt *Receipt) []byte {
	if receipt == nil {
		return nil
	}
	return exactjson.Encode(storedReceipt{*receipt, receipt.Answer.Raw})
}

// DecodeReceipt reverses EncodeReceipt.
func DecodeReceipt(encoded []byte) (*Receipt, error) {
	if encoded == nil {
		return nil, nil
	}
	var stored storedReceipt
	err := exactjson.DecodeInto(encoded, &stored)
	stored.Answer.Raw = stored.Raw
	return &stored.Receipt, err
}
