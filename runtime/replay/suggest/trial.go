package suggest

import (
	"convoy.dev/convoy/api/v1alpha1"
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
	replay *replay.Replay
	report *replay.Report
}

// newTrial returns nil if the playbook does not compile with the station.
func newTrial(playbook v1alpha1.Playbook, station *plan.Plan, options replay.Options) *trial {
	judged := playbook
	if station.AuditPlan == nil { // A replay judges an audit rule as if it were enforced, but then judges each call twice.
		judged.Spec.Enforcement = ""
	}
	changed := patterns.CompileWith(station, judged)
	if changed == nil {
		return nil
	}
	return &trial{playbook: playbook, replay: replay.New(changed, patterns.CompileWith(station), options)}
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
	if err := source(all); err != nil {
		return err
	}
	for _, t := range all {
		t.replay, t.report = nil, t.replay.Finish()
	}
	return nil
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
