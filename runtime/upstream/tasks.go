package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// A task is first polled after firstPoll, because many end at once, and then as often as its server asks.
const firstPoll, defaultPollInterval = 100 * time.Millisecond, time.Second

// task is the state of a call that runs as an MCP task, in the form of 2025-11-25 or of the later extension.
type task struct {
	ID             string          `json:"taskId"`
	Status         string          `json:"status"`
	Message        string          `json:"statusMessage"`
	PollInterval   float64         `json:"pollInterval"`
	PollIntervalMs float64         `json:"pollIntervalMs"`
	Result         json.RawMessage `json:"result"`
	Error          *jsonrpc.Error  `json:"error"`
}

// decodeTask reads the result that announces a task.
func decodeTask(raw json.RawMessage, in session) (created task) {
	if in.modern() {
		_ = json.Unmarshal(raw, &created) // A task with no id is reported when it cannot be found.
	} else {
		_ = json.Unmarshal(raw, &struct{ Task *task }{&created})
	}
	return created
}

func (t task) pollInterval() time.Duration {
	asked := time.Duration(min(cmp.Or(t.PollIntervalMs, t.PollInterval), 1e9) * float64(time.Millisecond))
	return max(minPause, cmp.Or(asked, defaultPollInterval))
}

// awaitTask polls a task until it ends, and returns its result. It cancels a task that it stops waiting for.
func (s *server) awaitTask(ctx context.Context, in session, t task, progress func(protocol.Progress)) (result toolcall.Result, delivery deliveryState) {
	id := t.ID
	about := func(method string) message { return message{method: method, params: params{TaskID: id}} }
	for wait, told := min(firstPoll, t.pollInterval()), ""; ; wait = t.pollInterval() {
		waitFor(ctx, time.After(wait))
		result, delivery = s.exchange(s.following(ctx), in, about("tasks/get"))
		if result.Outcome != toolcall.Answered && ctx.Err() == nil && isTransient(result.Fault) {
			continue
		}
		if result.Outcome != toolcall.Answered || json.Unmarshal(result.Raw, &t) != nil || t.Status != "working" {
			break
		}
		if progress != nil && t.Message != told {
			told = t.Message
			progress(protocol.Progress{Message: delivery.secrets.sanitize(told)})
		}
	}
	switch {
	case result.Outcome != toolcall.Answered:
	case t.Status == "cancelled":
		return unfinished(toolcall.Result{Reason: "its task was cancelled"}), delivery
	case !in.modern(): // This also passes on any question that the task has, which the gateway declines.
		if result, delivery = s.exchange(s.following(ctx), in, about("tasks/result")); result.Outcome == toolcall.Answered {
			return result, delivery
		}
	case t.Status == "input_required":
		result.Reason = reasonNeedsInput
	case t.Error != nil: // Whatever its code, the error came after the server had accepted the call.
		result = classifyRPCError(t.Error, delivery.secrets)
		result.Outcome = toolcall.Unknown
		return result, delivery
	default:
		return toolcall.Result{Outcome: toolcall.Answered, Raw: t.Result}, delivery
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	go func() { defer cancel(); s.exchange(s.following(ctx), in, about("tasks/cancel")) }()
	return unfinished(result), delivery
}

// isTransient reports whether a request that failed with this fault, which may be nil, is worth repeating.
func isTransient(fault *toolcall.Fault) bool {
	return fault == nil || fault.Status == http.StatusTooManyRequests || fault.Code == nil && isRetryableStatus(fault.Status)
}
