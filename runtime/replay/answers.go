package replay

import (
	"bytes"
	"fmt"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// answers stands in for the tool servers during one call. Its methods return nil if the source has no answer.
type answers interface {
	read(need *engine.ReadTool) *recording.Exchange
	write(request toolcall.Request) *recording.Exchange
	// rewind is called before a command runs again, and timeHasPassed before one that had to wait.
	rewind()
	timeHasPassed()
}

// unrecorded stands for a call that was never made, or whose answer was not kept. It is taken to have succeeded.
var unrecorded = &recording.Exchange{
	Outcome: toolcall.Answered, Result: exactjson.Encode(map[string]any{"content": []any{map[string]string{"type": "text", "text": expression.Withheld}}}),
}

// requestKey is the same for calls of one tool with equal arguments.
type requestKey struct{ upstream, tool, args string }

func keyOf(upstream, tool string, args []byte) requestKey {
	value, _ := exactjson.Decode(args) // Arguments that are not JSON equal no lookup's, which are an object.
	return requestKey{upstream, tool, string(journey.Canonical(value))}
}

func isAnswerTo(exchange *recording.Exchange, request toolcall.Request) bool {
	return exchange.Upstream == request.Upstream && exchange.Tool == request.Tool &&
		(bytes.Equal(exchange.Args, request.Args) || keyOf("", "", exchange.Args) == keyOf("", "", request.Args))
}

// knownAnswers holds the room's latest answer to each read since its last write.
type knownAnswers struct {
	// unindexed lists the latest reads. Their keys are worked out only when a lookup needs them.
	unindexed []*recording.Exchange
	byRequest map[requestKey]*recording.Exchange
	// lastWrite names the tool that has made the earlier answers stale, or is "".
	lastWrite string
}

func (k *knownAnswers) add(read *recording.Exchange) { k.unindexed = append(k.unindexed, read) }

func (k *knownAnswers) forget(write string) { *k = knownAnswers{lastWrite: write} }

func (k *knownAnswers) find(request toolcall.Request) *recording.Exchange {
	if k.byRequest == nil {
		k.byRequest = map[requestKey]*recording.Exchange{}
	}
	for _, read := range k.unindexed {
		k.byRequest[keyOf(read.Upstream, read.Tool, read.Args)] = read
	}
	k.unindexed = nil
	// Two withheld arguments need not be equal, and a read that got no answer says nothing about the next one.
	if read := k.byRequest[keyOf(request.Upstream, request.Tool, request.Args)]; read != nil && read.Result != nil && !bytes.Contains(request.Args, withheld) {
		return read
	}
	return nil
}

// whyNot says that a request has no answer. It leaves out the arguments, so that a report can group the reasons.
func (k *knownAnswers) whyNot(request toolcall.Request) string {
	if k.lastWrite != "" {
		return fmt.Sprintf("it needs an answer of %s, and there is none with the same arguments since %s, which may have changed it", request.Tool, k.lastWrite)
	}
	return fmt.Sprintf("it needs an answer of %s, and no earlier call has the same arguments", request.Tool)
}
