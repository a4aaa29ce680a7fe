package suggest

import (
	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/patterns"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/replay/transcript"
)

// trial is a replay of the station with one more playbook, against the station as it is.
type trial struct {
	playbook v1alpha1.Playbook
	// report takes the place of replay once the source has been read.
	replay judging
	report *replay.Report
}

// judging is a replay.Replay or a replay.Parallel.
type judging interface {
	replay.Sink
	Finish() *replay.Report
}

// newTrial returns nil if the playbook does not compile with the station.
func newTrial(playbook v1alpha1.Playbook, station *plan.Plan, options Options) *trial {
	judged := playbook
	if station.AuditPlan == nil { // A replay judges an audit rule as if it were enforced, but then judges each call twice.
		judged.Spec.Enforcement = ""
	}
	input, baseInput := patterns.InputWith(station, judged), patterns.InputWith(station)
	changed, _ := compiler.Compile(input)
	switch {
	case changed == nil:
		return nil
	case options.Workers > 0:
		return &trial{playbook: playbook, replay: replay.NewParallel(input, &baseInput, replay.Options{Setting: options.Setting}, options.Workers)}
	default:
		base, _ := compiler.Compile(baseInput)
		return &trial{playbook: playbook, replay: replay.New(changed, base, replay.Options{Setting: options.Setting})}
	}
}

// misfits counts the refused rooms, less the calls that named no room. Those follow no procedure, so they do not show
// whether a playbook fits one.
func (t *trial) misfits() int {
	rooms := t.report.Refused
	for _, rule := range t.report.Rules {
		if refusal.RoomMissing.HasCode(rule.Code) {
			rooms -= rule.Rooms
		}
	}
	return rooms
}

func (t *trial) suggestion(seenIn int, station *plan.Plan) patterns.Suggestion {
	report := t.report
	figure := &patterns.Figure{Refused: report.Refused, NotJudged: report.NotJudged}
	if report.NotJudged < report.Rooms {
		figure.WouldRefuse = new(float64(report.Refused) / float64(report.Rooms))
	}
	return patterns.Suggestion{SeenIn: seenIn, Rooms: report.Rooms, Figure: figure}.With(station, t.playbook)
}

// trials is a sink for several trials that share one pass over a source.
type trials []*trial

func (all trials) run(source Source) error {
	if len(all) == 0 {
		return nil
	}
	err := source(all)
	for _, t := range all { // This also stops the workers.
		t.replay, t.report = nil, t.replay.Finish()
	}
	return err
}

func (all trials) Transcript(conversation *transcript.Conversation) {
	for _, t := range all {
		t.replay.Transcript(conversation)
	}
}

func (all trials) Event(event *recording.Event) {
	for _, t := range all {
		t.replay.Event(event)
	}
}
