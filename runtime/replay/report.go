package replay

import (
	"cmp"
	"encoding/json"
	"slices"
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
	switch {
	case room.refused != nil:
		r.Refused++
		r.addToRule(&r.Rules, ruleKey{room.refused.Rule, room.refused.Code, isAudit, false}, place, room.refused)
	case room.doubted != nil:
		r.NotJudged++
		reason := r.reasons[room.doubted.Reason]
		if reason == nil {
			reason = &Reason{Reason: room.doubted.Reason}
			r.reasons[reason.Reason], r.Reasons = reason, append(r.Reasons, reason)
		}
		reason.Rooms, reason.Calls = reason.Rooms+1, r.withExample(reason.Calls, place, room.doubted)
	case room.allowed != nil:
		*r.Allowed++
		r.addToRule(&r.AllowedRules, ruleKey{room.allowed.Rule, room.allowed.Code, isAudit, true}, place, room.allowed)
	}
}

func (r *Report) addToRule(list *[]*Rule, key ruleKey, place Place, finding *Finding) {
	rule := r.rules[key]
	if rule == nil {
		rule = &Rule{Rule: key.rule, Code: key.code, Audit: key.audit, Refusals: []*Finding{}}
		r.rules[key], *list = rule, append(*list, rule)
	}
	rule.Rooms, rule.Refusals = rule.Rooms+1, r.withExample(rule.Refusals, place, finding)
}

func (r *Report) withExample(examples []*Finding, place Place, finding *Finding) []*Finding {
	if len(examples) == r.examples {
		return examples
	}
	finding.Place = place
	return append(examples, finding)
}

func (r *Report) countOtherTool(tool string) {
	if r.OtherTools == nil {
		r.OtherTools = map[string]int{}
	}
	if tool = protocol.Truncate(tool, protocol.MaxIDBytes); r.OtherTools[tool] > 0 || len(r.OtherTools) < maxOtherTools {
		r.OtherTools[tool]++
	}
}

func (r *Report) sort() {
	for _, rules := range [][]*Rule{r.Rules, r.AllowedRules} {
		slices.SortFunc(rules, func(a, b *Rule) int {
			return cmp.Or(b.Rooms-a.Rooms, cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Code, b.Code))
		})
	}
	slices.SortFunc(r.Reasons, func(a, b *Reason) int { return cmp.Or(b.Rooms-a.Rooms, cmp.Compare(a.Reason, b.Reason)) })
}
