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
	"strconv"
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
		if run.plan.PlaybookByName[name] == nil && run.plan.SkillByName[name] == nil {
			return nil, fmt.Errorf("scores: the station has no playbook or skill %q", name)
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
	got.sent = run.stubs.received
	run.coverRead(step, got)
	return got, nil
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

// coverage is the set of rules that have been exercised, keyed by where they are defined.
type coverage map[string]bool

func taskRule(playbook *plan.Playbook, task *plan.Task) string {
	return "Playbook/" + playbook.Name + " task " + task.Name
}

func (run *scenarioRun) coverTask(playbook, skill string) {
	if open := run.plan.PlaybookByName[playbook]; open != nil && open.TaskOf(skill) != nil {
		run.coverage["done "+taskRule(open, open.TaskOf(skill))] = true
	}
}

// coverRead records coverage for a task whose skill is a read, because a read adds nothing to the log.
func (run *scenarioRun) coverRead(step *Step, got *outcome) {
	if skill := run.plan.SkillByTool[step.Call]; skill != nil && !skill.IsWrite() && got.answer.Refusal == nil && got.room.Journey != nil {
		run.coverTask(got.room.Journey.Playbook, skill.Name)
	}
}

// readLog collects coverage from the audit log, so that the engine needs no hook for it.
func (run *scenarioRun) readLog(ctx context.Context) error {
	for entry, err := range run.station.Store.Log(ctx, store.LogQuery{After: run.logRead}) {
		if err == nil {
			run.logRead, err = strconv.ParseInt(entry.ID, 10, 64)
		}
		if err != nil {
			return err
		}
		if entry.Event == protocol.EventAdded || entry.Event == string(protocol.Sent) {
			run.coverTask(entry.Playbook, entry.Skill)
		}
		run.coverage[entry.Rule] = true
	}
	return nil
}

// Unexercised returns the tasks that no scenario completed, and the guards that never refused a call.
func (p *Player) Unexercised() []string {
	var missed []string
	guards := func(guards []plan.Guard) {
		for _, guard := range guards {
			if !p.coverage[guard.Rule] {
				missed = append(missed, guard.Rule+": "+guard.Message)
			}
		}
	}
	for _, skill := range cmp.Or(p.plan.AuditPlan, p.plan).Skills {
		guards(skill.Guards)
	}
	for _, playbook := range cmp.Or(p.plan.AuditPlan, p.plan).Playbooks {
		for _, task := range playbook.Tasks {
			if rule := taskRule(playbook, task); !task.IsJoin() && !playbook.Audit && !p.coverage["done "+rule] {
				missed = append(missed, rule)
			}
			guards(task.Guards)
		}
		guards(playbook.SubmitGuards)
	}
	return missed
}
