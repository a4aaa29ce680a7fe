package harness

import (
	"context"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/station"
)

// move is something that was done to the station, as the harness has seen it from outside. The moves of a sequence are
// its script, which owes nothing to the station's own recording.
type move struct {
	at time.Time
	// request and answer are set for an agent's call, and repeat for any other move.
	request *protocol.Request
	answer  protocol.Answer
	repeat  func(*station.Station) error

	exchanges []*exchange
	rankings  []activation.Ranking
}

type exchange struct {
	request toolcall.Request
	result  toolcall.Result
}

// Replica is a station whose moves are added to the script.
type Replica struct {
	*station.Station
	world *World
}

func (w *World) begin(m *move) *move {
	m.at, w.script = w.Now, append(w.script, m)
	return m
}

func (r Replica) do(action func(*station.Station) error) error {
	r.world.begin(&move{repeat: action})
	return action(r.Station)
}

// Call calls a tool.
func (r Replica) Call(ctx context.Context, request protocol.Request) (_ protocol.Answer, err error) {
	m := r.world.begin(&move{request: &request})
	m.answer, err = r.Station.Call(ctx, request)
	return m.answer, err
}

// PostEvent posts an automation event.
func (r Replica) PostEvent(ctx context.Context, sender protocol.Caller, event protocol.Event) error {
	return r.do(func(s *station.Station) error { return s.PostEvent(ctx, sender, event) })
}

// Settle settles a line.
func (r Replica) Settle(ctx context.Context, request station.SettleRequest) error {
	return r.do(func(s *station.Station) error { return s.Settle(ctx, request) })
}

// EndJourney ends a journey.
func (r Replica) EndJourney(ctx context.Context, request station.EndRequest) error {
	return r.do(func(s *station.Station) error { return s.EndJourney(ctx, request) })
}

// Reset resets a room.
func (r Replica) Reset(ctx context.Context, request station.EndRequest) error {
	return r.do(func(s *station.Station) error { return s.Reset(ctx, request) })
}

// Maintain expires rooms.
func (r Replica) Maintain(ctx context.Context) error {
	return r.do(func(s *station.Station) error { return s.Maintain(ctx) })
}

// RunDue does the waits and undos that are due.
func (r Replica) RunDue(ctx context.Context) error {
	return r.do(func(s *station.Station) error { return s.RunDue(ctx) })
}

// DecideApproval decides on a line. At another station, the same line has another approval id.
func (r Replica) DecideApproval(ctx context.Context, approver protocol.Caller, id string, decision station.ApprovalDecision) error {
	asked, err := r.AllApprovals(ctx)
	r.world.Must(err)
	if err := r.Station.DecideApproval(ctx, approver, id, decision); err != nil {
		return err
	}
	decided := asked[slices.IndexFunc(asked, func(a rooms.Approval) bool { return a.ID == id })]
	r.world.begin(&move{repeat: func(s *station.Station) error {
		waiting, err := s.AllApprovals(ctx)
		if i := slices.IndexFunc(waiting, func(a rooms.Approval) bool { return a.RoomKey == decided.RoomKey && a.Line == decided.Line }); i >= 0 {
			return s.DecideApproval(ctx, approver, waiting[i].ID, decision)
		}
		return err
	}})
	return nil
}

// observed adds what the tool server and the ranker answer to the current move.
type observed struct {
	station.Upstreams
	ranker station.Ranker
	world  *World
	mutex  sync.Mutex
}

func (o *observed) Call(ctx context.Context, request toolcall.Request) toolcall.Result {
	result := o.Upstreams.Call(ctx, request)
	o.mutex.Lock()
	defer o.mutex.Unlock()
	current := o.world.script[len(o.world.script)-1]
	current.exchanges = append(current.exchanges, &exchange{request, result})
	return result
}

func (o *observed) Rank(ctx context.Context, question activation.Question) (ranking activation.Ranking) {
	if o.ranker != nil {
		ranking = o.ranker.Rank(ctx, question)
	}
	if current := o.world.script[len(o.world.script)-1]; question.Task != nil {
		current.rankings = append(current.rankings, ranking)
	}
	return ranking
}
