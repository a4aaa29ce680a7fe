package calibration

import (
	"crypto/sha256"
	"encoding/binary"
)

// IsHeldOut reports whether a room is in the half that evaluates the ranker. The ranker trains on the other
// half, and must never train on a held-out room.
func IsHeldOut(room string) bool {
	return hashToUnit("half", room) < 0.5
}

// InControl reports whether a room is in the control group, which stays in Observe after promotion so that
// evidence keeps arriving. The result is independent of IsHeldOut.
func InControl(room string, share float64) bool {
	return hashToUnit("control", room) < share
}

// hashToUnit maps a room uniformly to [0, 1). It must never change: rooms that stored models were trained on
// would move into the held-out half.
func hashToUnit(purpose, room string) float64 {
	sum := sha256.Sum256([]byte(purpose + "\x00" + room))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}
