package journey

import "convoy.dev/convoy/internal/jsonshape"

const (
	// MaxRoomBytes limits a stored room. It allows for a line of the largest request, or two answers of the largest size.
	MaxRoomBytes = 12 << 20
	// valueBytes is added to a room's size for each key and value, for the memory that it takes once decoded.
	valueBytes = 24
)

// SizeOf returns how much some JSON counts against MaxRoomBytes.
func SizeOf(encoded []byte) int { return len(encoded) + valueBytes*jsonshape.Of(encoded).Values }

// IsTooLarge reports whether an encoded room would exceed its limit if it grew by that much.
func IsTooLarge(encoded []byte, growth int) bool {
	return len(encoded)*(1+valueBytes)+growth > MaxRoomBytes && SizeOf(encoded)+growth > MaxRoomBytes
}

// HasSpaceFor reports whether the room can keep an answer for its steps, for the skills' guards and for the agent.
func (r *Room) HasSpaceFor(answer []byte) bool {
	const timesKept = 3
	return !IsTooLarge(EncodeRoom(r), timesKept*SizeOf(answer))
}
