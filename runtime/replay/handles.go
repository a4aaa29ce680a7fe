package replay

import (
	"encoding/json"
	"slices"
	"strconv"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
)

// handles translates what a gateway has handed out, and an agent passes back, into what the replay has handed out at
// the same point: digests, secrets, and the ids of lines and offers.
type handles struct {
	texts   map[string]string
	serials map[int]int
	// recordedSerial and ownSerial are the last numbers that have been paired.
	recordedSerial, ownSerial int
}

// neverIssued stands for a handle that the replay has no counterpart of.
const neverIssued = "none"

// advance pairs the numbers that the recorded room and its replay have given out since it was last called.
func (h *handles) advance(recordedSerial, ownSerial int) {
	if h.serials == nil {
		h.serials = map[int]int{}
	}
	for recorded, own := h.recordedSerial+1, h.ownSerial+1; recorded <= recordedSerial; recorded, own = recorded+1, own+1 {
		if own <= ownSerial {
			h.serials[recorded] = own
		} else {
			delete(h.serials, recorded)
		}
	}
	h.recordedSerial, h.ownSerial = recordedSerial, ownSerial
}

// learn pairs the digest and the secrets in a recorded answer with those in its replay.
func (h *handles) learn(event *recording.Event, answer *protocol.Answer) {
	if answer.Selection != nil {
		h.pair(event.Answer.Digest, answer.Selection.Digest)
	}
	if h.pair(event.Answer.Secret, answer.Secret); answer.Prompt != nil {
		h.pair(event.Answer.PromptSecret, answer.Prompt.Secret)
	}
}

func (h *handles) pair(recorded, own string) {
	if recorded == "" {
		return
	}
	if h.texts == nil {
		h.texts = map[string]string{}
	}
	h.texts[recorded] = own
}

func (h *handles) own(recorded string) string {
	if own, found := h.texts[recorded]; found {
		return own
	}
	return recorded
}

// ownID translates an id such as l3 or o12.
func (h *handles) ownID(recorded string) string {
	if recorded != "" {
		if number, err := strconv.Atoi(recorded[1:]); err == nil && h.serials[number] > 0 && recorded[1:] == strconv.Itoa(number) {
			return recorded[:1] + strconv.Itoa(h.serials[number])
		}
	}
	return neverIssued
}

// inArguments translates the handles in the arguments of one of Convoy's own tools.
func (h *handles) inArguments(tool string, arguments json.RawMessage) json.RawMessage {
	var args map[string]any
	if !slices.Contains(plan.OwnTools, tool) || exactjson.DecodeInto(arguments, &args) != nil {
		return arguments
	}
	for name, translate := range map[string]func(string) string{"digest": h.own, "secret": h.own, "line": h.ownID, "offer": h.ownID} {
		if text, isText := args[name].(string); isText {
			args[name] = translate(text)
		}
	}
	retry, _ := args["retry"].([]any)
	for i, id := range retry {
		if text, isText := id.(string); isText {
			retry[i] = h.ownID(text)
		}
	}
	return exactjson.Encode(args)
}
