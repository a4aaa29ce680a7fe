package replay

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"convoy.dev/convoy/runtime/protocol"
)

// maxOtherTools keeps transcripts with made-up tool names from filling the report.
const maxOtherTools = 100

// Report is the result of a replay. Its figures are numbers of rooms.
type Report struct {
	Rooms int `json:"rooms"`
	// Refused counts the rooms with a refusal. With a base, that must be of a call which the base allows.
	Refused int `json:"refused"`
	// NotJudged counts the other rooms that have a call which could not be judged.
	NotJudged int `json:"notJudged"`
	// Allowed counts the rooms that have no such refusal, and a call that only the base refuses. It is nil with no base.
	Allowed *int `json:"noLongerRefused,omitempty"`
	// Waited counts the transcripts in which an approval or a confirmation was taken as given.
	Waited int `json:"waited,omitempty"`

	// Rules groups the refused rooms by their first refusal, and AllowedRules groups the allowed ones. The largest group is first.
	Rules        []*Rule   `json:"rules"`
	AllowedRules []*Rule   `json:"noLongerRefusedBy,omitempty"`
	Reasons      []*Reason `json:"notJudgedBecause,omitempty"`
	// OtherTools counts the transcripts' calls of each tool that the station does not have.
	OtherTools map[string]int `json:"otherTools,omitempty"`
	// StationCalls counts the transcripts' other calls.
	StationCalls int `json:"-"`
	// Traces has a trace for each conversation with the id that the options name.
	Traces []*Trace `json:"-"`

	examples int
	rules    map[ruleKey]*Rule
	reasons  map[string]*Reason
}

// Rule is one rule and one code, with the rooms that it refuses.
type Rule struct {
	Rule  string `json:"rule"`
	Code  string `json:"code"`
	Rooms int    `json:"rooms"`
	// Audit is true if the rule is in audit mode, so that a gateway would only have logged the refusals.
	Audit bool `json:"audit,omitempty"`
	// File and Line are left for the caller to fill in. See FieldOf.
	File     string     `json:"file,omitempty"`
	Line     int        `json:"line,omitempty"`
	Refusals []*Finding `json:"refusals"`
}

type ruleKey struct {
	rule, code     string
	audit, allowed bool
}

// Reason is why some rooms could not be judged.
type Reason struct {
	Reason string     `json:"reason"`
	Rooms  int        `json:"rooms"`
	Calls  []*Finding `json:"calls"`
}

// Finding is one call of one room.
type Finding struct {
	Place
	Call Call `json:"call"`
	// Refusal is nil for a call that could not be judged, which has a Reason instead.
	*Refusal
	Reason string `json:"-"`
}

// Place identifies a conversation.
type Place struct {
	ID string `json:"room"`
	// Caller is set for a recording, and Source, as file:line, for a transcript.
	Caller string `json:"caller,omitempty"`
	Source string `json:"source,omitempty"`
	// position is where the conversation begins in its source.
	position int
}

// Call is an agent's call, as a report shows it.
type Call struct {
	// Number counts the room's calls from 1.
	Number int    `json:"number"`
	Tool   string `json:"tool"`
	// Arguments is JSON, which is cut off if it is long.
	Arguments string    `json:"arguments,omitempty"`
	Time      time.Time `json:"time,omitzero"`
	// AtTheEnd is true for the submit that a replay makes at the end of a transcript.
	AtTheEnd bool `json:"atTheEnd,omitempty"`
}

func newCall(number int, tool string, arguments json.RawMessage, at time.Time) Call {
	return Call{Number: number, Tool: protocol.Truncate(tool, protocol.MaxIDBytes), Arguments: protocol.Truncate(string(arguments), protocol.MaxReasonBytes), Time: at}
}

func newReport(hasBase bool, examples int) *Report {
	report := &Report{Rules: []*Rule{}, examples: examples, rules: map[ruleKey]*Rule{}, reasons: map[string]*Reason{}}
	if hasBase {
		report.Allowed = new(0)
	}
	return report
}

func (r *Report) add(place Place, room *outcome, isAudit bool) {
	if r.Rooms++; room.waited {
		r.Waited++
	}
	finding := cmp.Or(room.refused, room.doubted, room.allowed)
	if finding == nil {
		return
	}
	switch finding.Place = place; finding {
	case room.refused:
		r.Refused++
		r.addToRule(ruleKey{finding.Rule, finding.Code, isAudit, false}, 1, finding)
	case room.doubted:
		r.NotJudged++
		r.addToReason(finding.Reason, 1, finding)
	default:
		*r.Allowed++
		r.addToRule(ruleKey{finding.Rule, finding.Code, isAudit, true}, 1, finding)
	}
}

func (r *Report) addToRule(key ruleKey, rooms int, findings ...*Finding) {
	rule := r.rules[key]
	if rule == nil {
		rule = &Rule{Rule: key.rule, Code: key.code, Audit: key.audit, Refusals: []*Finding{}}
		if r.rules[key] = rule; key.allowed {
			r.AllowedRules = append(r.AllowedRules, rule)
		} else {
			r.Rules = append(r.Rules, rule)
		}
	}
	rule.Rooms, rule.Refusals = rule.Rooms+rooms, r.withExamples(rule.Refusals, findings)
}

func (r *Report) addToReason(text string, rooms int, findings ...*Finding) {
	reason := r.reasons[text]
	if reason == nil {
		reason = &Reason{Reason: text, Calls: []*Finding{}}
		r.reasons[text], r.Reasons = reason, append(r.Reasons, reason)
	}
	reason.Rooms, reason.Calls = reason.Rooms+rooms, r.withExamples(reason.Calls, findings)
}

// withExamples collects twice as many as are wanted before it drops the later ones, because rooms do not end in the
// order in which they begin.
func (r *Report) withExamples(examples, more []*Finding) []*Finding {
	if examples = append(examples, more...); len(examples)/2 >= r.examples {
		return r.earliest(examples)
	}
	return examples
}

func (r *Report) earliest(examples []*Finding) []*Finding {
	slices.SortFunc(examples, func(a, b *Finding) int { return a.position - b.position })
	return slices.Delete(examples, min(len(examples), r.examples), len(examples))
}

func (r *Report) countOtherTool(tool string, calls int) {
	if r.OtherTools == nil {
		r.OtherTools = map[string]int{}
	}
	if r.OtherTools[tool] > 0 || len(r.OtherTools) < maxOtherTools {
		r.OtherTools[tool] += calls
	}
}

// join adds the report on other rooms.
func (r *Report) join(other *Report) {
	r.Rooms, r.Refused, r.NotJudged, r.Waited = r.Rooms+other.Rooms, r.Refused+other.Refused, r.NotJudged+other.NotJudged, r.Waited+other.Waited
	r.StationCalls += other.StationCalls
	if r.Traces = append(r.Traces, other.Traces...); r.Allowed != nil {
		*r.Allowed += *other.Allowed
	}
	for key, rule := range other.rules {
		r.addToRule(key, rule.Rooms, rule.Refusals...)
	}
	for _, reason := range other.Reasons {
		r.addToReason(reason.Reason, reason.Rooms, reason.Calls...)
	}
	for tool, calls := range other.OtherTools {
		r.countOtherTool(tool, calls)
	}
}

func (r *Report) sort() {
	for _, rule := range r.rules {
		rule.Refusals = r.earliest(rule.Refusals)
	}
	for _, reason := range r.reasons {
		reason.Calls = r.earliest(reason.Calls)
	}
	for _, rules := range [][]*Rule{r.Rules, r.AllowedRules} {
		slices.SortFunc(rules, func(a, b *Rule) int {
			return cmp.Or(b.Rooms-a.Rooms, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Code, b.Code), cmp.Compare(strconv.FormatBool(a.Audit), strconv.FormatBool(b.Audit)))
		})
	}
	slices.SortFunc(r.Reasons, func(a, b *Reason) int { return cmp.Or(b.Rooms-a.Rooms, cmp.Compare(a.Reason, b.Reason)) })
	slices.SortFunc(r.Traces, func(a, b *Trace) int { return a.position - b.position })
}
