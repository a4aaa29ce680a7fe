package calibration

import (
	"crypto/sha256"
	"encoding/binary"
)

// Judges reports whether a room is in the half that judges the ranker. The
// ranker learns from the other half, and must never learn from this one.
func Judges(room string) bool {
	return draw("half", room) < 0.5
}

// InControl reports whether a room is in the share that stays in Observe after
// promotion, so that evidence keeps coming. It is independent of Judges.
func InControl(room string, share float64) bool {
	return draw("control", room) < share
}

// draw maps a room evenly onto [0, 1). Stored models depend on it: a change
// would move rooms that they learned from into the half that judges them.
func draw(purpose, room string) float64 {
	sum := sha256.Sum256([]byte(purpose + "\x00" + room))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}
