package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

const (
	defaultRoom = "scenario"
	// localCaller is the one caller of a station with no tokens, as under convoy run.
	localCaller     = "local"
	anonymousCaller = "anonymous"
)

// Player plays scenarios against one station, and notes what they exercise. It plays one at a time.
type Player struct {
	plan     *plan.Plan
	coverage coverage
}

// NewPlayer makes a Player for a compiled station.
func NewPlayer(p *plan.Plan) *Player { return &Player{plan: p, coverage: coverage{}} }

// Failure is a step that did not go as written.
type Failure struct {
	File string
	Line int
	// Step counts from 1.
	Step int
	// Message says what was expected and what came.
	Message string
}

func (f Failure) String() string {
	return fmt.Sprintf("%s:%d: step %d: %s", f.File, f.Line, f.Step, f.Message)
}

// Play plays a scenario in a store of its own, and gives the failures of the first step that has
// any. Its error is one of the machine, not of the scenario.
func (p *Player) Play(ctx context.Context, s *Scenario) (failures []Failure, err error) {
	folder, err := os.MkdirTemp("", "convoy-scenario-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	rooms, err := store.Open(ctx, filepath.Join(folder, "store.db"), p.plan.Name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rooms.Close()) }()

	stage := p.newStage(s, rooms)
	for i := 0; i < len(s.Steps) && len(failures) == 0; i++ {
		failures = stage.play(ctx, i)
		if err := stage.readLog(ctx); err != nil {
			return nil, err
		}
	}
	return failures, nil
}

// stage is the station and the world around it, for one scenario.
type stage struct {
	*Player
	scenario    *Scenario
	station     *station.Station
	tools       *toolServers
	model       *model
	now         time.Time
	offers      []protocol.OfferView
	events      int
	wouldRefuse any
	// logRead is the id of the last entry of the log that the coverage has seen.
	logRead int64
}

func (p *Player) newStage(s *Scenario, rooms *store.Store) *stage {
	st := &stage{Player: p, scenario: s, now: time.Time(s.Now), tools: &toolServers{answers: Answers{}}, model: &model{plan: p.plan, mode: s.Mode}}
	if st.now.IsZero() {
		st.now = time.Now()
	}
	maps.Copy(st.tools.answers, s.Tools)
	st.station = station.New(station.Options{
		Store: rooms, Upstreams: st.tools, Ranker: st.model, Now: func() time.Time { return st.now },
		Logged: func(entry *protocol.LogEntry) {
			if entry.Event == protocol.EventWouldRefuse {
				st.wouldRefuse = entry.Code
			}
		},
	})
	st.station.Apply(p.plan, "scenario")
	return st
}

func (st *stage) play(ctx context.Context, i int) (failures []Failure) {
	step := st.scenario.Steps[i]
	fail := func(path, message string) {
		failures = append(failures, Failure{st.scenario.File, step.source.Line(path), i + 1, message})
	}
	got, err := st.perform(ctx, step)
	if err != nil {
		fail("", err.Error())
	}
	if got == nil {
		return failures
	}
	for _, check := range checks {
		if difference := check.compare(&step.Expect, got); difference != "" {
			fail("expect."+check.name, check.name+": "+difference)
		}
	}
	return failures
}

// perform gives no outcome for a step that leaves nothing to check.
func (st *stage) perform(ctx context.Context, step *Step) (*outcome, error) {
	caller, err := st.identify(cmp.Or(step.Caller, st.scenario.Caller))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(step.Scores)) {
		if st.plan.PlaybookByName[name] == nil && st.plan.SkillByName[name] == nil {
			return nil, fmt.Errorf("scores: the station has no playbook or skill %q", name)
		}
	}
	maps.Copy(st.tools.answers, step.Tools)
	st.tools.fail, st.tools.errors, st.tools.timeout = step.Fail, step.Error, step.Timeout
	st.tools.got, st.model.scores = nil, step.Scores

	m, got := &move{stage: st, step: step, caller: caller, room: cmp.Or(step.Room, defaultRoom)}, &outcome{}
	st.wouldRefuse = nil
	got.answer, err = step.action.do(m, ctx)
	got.wouldRefuse = st.wouldRefuse
	if err != nil || step.action.offstage && reflect.ValueOf(step.Expect).IsZero() {
		return nil, err
	}
	if got.room, err = m.look(ctx); err != nil {
		return nil, err
	}
	got.sent = st.tools.got
	st.noteRead(step, got)
	return got, nil
}

func (st *stage) identify(caller *Caller) (protocol.Caller, error) {
	auth := st.plan.Spec.Auth
	switch {
	case caller == nil && len(auth.Tokens) == 0:
		return protocol.Caller{ID: localCaller}, nil
	case caller == nil:
		caller = &Caller{Token: auth.Tokens[0].Name}
	case caller.ID != "":
		known := protocol.Caller{ID: caller.ID, Groups: caller.Groups}
		return known, exactjson.DecodeInto(exactjson.Encode(caller.Claims), &known.Claims)
	}
	if i := slices.IndexFunc(auth.Tokens, func(token v1alpha1.Token) bool { return token.Name == caller.Token }); i >= 0 {
		return protocol.Caller{ID: caller.Token, Groups: auth.Tokens[i].Groups}, nil
	}
	if caller.Token == localCaller && len(auth.Tokens) == 0 || caller.Token == anonymousCaller && auth.Anonymous {
		return protocol.Caller{ID: caller.Token}, nil
	}
	return protocol.Caller{}, fmt.Errorf("caller: the station has no token %q: name one of auth.tokens, or write {id, groups}", caller.Token)
}
