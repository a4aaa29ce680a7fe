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
	// localCaller is the only caller of a station with no tokens, as in convoy run.
	localCaller = "local"
)

// Player plays scenarios against one station, one at a time, and records which rules they exercise.
type Player struct {
	plan     *plan.Plan
	coverage coverage
}

// NewPlayer returns a Player for a compiled station.
func NewPlayer(p *plan.Plan) *Player { return &Player{plan: p, coverage: coverage{}} }

// Failure describes a step that did not meet its expectations.
type Failure struct {
	File string
	Line int
	// Step counts from 1.
	Step int
	// Message says what was expected and what happened.
	Message string
}

func (f Failure) String() string {
	return fmt.Sprintf("%s:%d: step %d: %s", f.File, f.Line, f.Step, f.Message)
}

// Play plays a scenario in a temporary store, and returns the failures of the first step that fails. An error
// means a problem with the environment, not with the scenario.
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

	run := p.newRun(s, rooms)
	for i := 0; i < len(s.Steps) && len(failures) == 0; i++ {
		failures = run.play(ctx, i)
		if err := run.readLog(ctx); err != nil {
			return nil, err
		}
	}
	return failures, nil
}

// scenarioRun holds the station and its stubs for one scenario.
type scenarioRun struct {
	*Player
	scenario    *Scenario
	station     *station.Station
	stubs       *stubs
	now         time.Time
	offers      []protocol.OfferView
	events      int
	wouldRefuse any
	// logRead is the id of the last log entry that readLog processed.
	logRead int64
}

func (p *Player) newRun(s *Scenario, rooms *store.Store) *scenarioRun {
	run := &scenarioRun{Player: p, scenario: s, now: time.Time(s.Now), stubs: &stubs{plan: p.plan, mode: s.Mode, answers: Answers{}}}
	if run.now.IsZero() {
		run.now = time.Now()
	}
	maps.Copy(run.stubs.answers, s.Tools)
	run.station = station.New(station.Options{
		Store: rooms, Upstreams: run.stubs, Ranker: run.stubs, Now: func() time.Time { return run.now },
		Sleep: func(_ context.Context, d time.Duration) { run.now = run.now.Add(d) },
		Logged: func(entry *protocol.LogEntry) {
			if entry.Event == protocol.EventWouldRefuse {
				run.wouldRefuse = entry.Code
			}
		},
	})
	run.station.Apply(p.plan, "scenario")
	return run
}

func (run *scenarioRun) play(ctx context.Context, i int) (failures []Failure) {
	step := run.scenario.Steps[i]
	fail := func(path, message string) {
		failures = append(failures, Failure{run.scenario.File, step.source.LineOf(path), i + 1, message})
	}
	got, err := run.perform(ctx, step)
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

// perform runs a step's action. It returns a nil outcome if there is nothing to check.
func (run *scenarioRun) perform(ctx context.Context, step *Step) (*outcome, error) {
	caller, err := run.identify(cmp.Or(step.Caller, run.scenario.Caller))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(step.Scores)) {
		if !canScore(run.plan, name) {
			return nil, fmt.Errorf("scores: the station has no playbook or skill %q, and no such task/method under choose: clm", name)
		}
	}
	maps.Copy(run.stubs.answers, step.Tools)
	run.stubs.step, run.stubs.received = step, nil

	r, got := &stepRun{scenarioRun: run, step: step, caller: caller, room: cmp.Or(step.Room, defaultRoom)}, &outcome{}
	run.wouldRefuse = nil
	got.answer, err = step.action.do(r, ctx)
	got.wouldRefuse = run.wouldRefuse
	if err != nil || step.action.external && reflect.ValueOf(step.Expect).IsZero() {
		return nil, err
	}
	if got.room, err = r.getSelection(ctx); err != nil {
		return nil, err
	}
	got.sent, got.updates = run.stubs.received, r.updates
	run.coverRead(step, got)
	for _, tool := range run.station.Tools(ctx, caller, r.room) {
		if run.plan.SkillByTool[tool.Name] != nil {
			got.tools = append(got.tools, tool.Name)
		}
	}
	unsettled, err := run.station.Unsettled(ctx)
	got.unsettled = len(unsettled)
	return got, err
}

func (run *scenarioRun) identify(caller *Caller) (protocol.Caller, error) {
	auth := run.plan.Spec.Auth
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
	if caller.Token == localCaller && len(auth.Tokens) == 0 || caller.Token == protocol.Anonymous && auth.Anonymous {
		return protocol.Caller{ID: caller.Token}, nil
	}
	return protocol.Caller{}, fmt.Errorf("caller: the station has no token %q: name one of auth.tokens, or write {id, groups}", caller.Token)
}
