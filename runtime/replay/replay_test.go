package replay_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/replay/transcript"
	"convoy.dev/convoy/runtime/scenario"
)

// station compiles lines of "Kind name: spec". A Skill that does not say what it is sends its own tool at once.
func station(t *testing.T, objects ...string) *manifest.Station {
	t.Helper()
	stationSpec, text := "", ""
	for _, object := range objects {
		head, spec, _ := strings.Cut(object, ": ")
		kind, name, _ := strings.Cut(head, " ")
		if kind == "Station" {
			stationSpec = spec
			continue
		}
		if kind != "Playbook" {
			spec = "cognitive: {objective: it}, " + map[string]string{
				"Read":   "invoke: {tool: NAME}, ",
				"Write":  "immediate: true, kinds: [{name: NAME}], submit: [{name: do, tool: NAME}], ",
				"Staged": "kinds: [{name: NAME}], submit: [{name: do, tool: NAME}], ",
			}[kind] + spec
			kind, spec = "Skill", strings.ReplaceAll(spec, "NAME", name)
		}
		text += fmt.Sprintf("\n--- {apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {station: shop, %s}}", kind, name, spec)
	}
	text = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: shop}, spec: {upstreams: [{name: it, mcp: {url: "http://it.invalid"}}], ` + stationSpec + "}}" + text
	compiled, err := manifest.Parse("shop.yaml", []byte(text)).Station()
	NewWithT(t).Expect(err).To(Succeed())
	return compiled
}

// chat makes a conversation from lines of "[@HH:MM] tool args => result". A result that starts with ! is an error, a call
// with no => has none, and a line that starts with > is something that the person says.
func chat(lines ...string) *transcript.Conversation {
	conversation, said := &transcript.Conversation{ID: "chat", Place: "chats.jsonl:1"}, []string(nil)
	for _, line := range lines {
		if words, isSaid := strings.CutPrefix(line, "> "); isSaid {
			said = append(said, words)
			continue
		}
		call := transcript.Call{Said: said}
		if said = nil; line[0] == '@' {
			call.Time, _ = time.Parse(time.DateTime, "2026-03-02 "+line[1:6]+":00")
			line = line[7:]
		}
		line, result, hasResult := strings.Cut(line, " => ")
		tool, args, _ := strings.Cut(line, " ")
		call.Tool, call.Arguments = tool, []byte(cmp.Or(args, "{}"))
		if result, call.IsError = strings.CutPrefix(result, "!"); hasResult {
			call.Result = exactjson.Encode(map[string]any{"isError": call.IsError, "content": []any{map[string]string{"type": "text", "text": result}}})
		}
		conversation.Calls = append(conversation.Calls, call)
	}
	return conversation
}

func play(compiled, base *manifest.Station, setting replay.Setting, chats ...*transcript.Conversation) *replay.Report {
	judging := replay.New(compiled.Plan, cmp.Or(base, &manifest.Station{}).Plan, replay.Options{Setting: setting, Examples: math.MaxInt, Trace: "chat"})
	for _, conversation := range chats {
		judging.Transcript(conversation)
	}
	return judging.Finish()
}

// summary describes the only room of a report.
func summary(report *replay.Report) string {
	switch {
	case report.Refused > 0:
		rule := report.Rules[0]
		return fmt.Sprintf("call %d: %s by %s", rule.Refusals[0].Call.Number, rule.Code, rule.Rule) + map[bool]string{true: " in audit mode"}[rule.Audit]
	case report.NotJudged > 0:
		return fmt.Sprintf("call %d is not judged: %s", report.Reasons[0].Calls[0].Call.Number, report.Reasons[0].Reason)
	case len(report.AllowedRules) > 0:
		return fmt.Sprintf("call %d is allowed", report.AllowedRules[0].Refusals[0].Call.Number)
	default:
		return "passes"
	}
}

const (
	order      = `Read order: `
	note       = `Write note: `
	lookup     = `lookups: [{name: order, tool: order, args: {id: $args.id}}], `
	isPending  = `{check: "$lookup.order.status == 'pending'", message: too late}`
	isSmall    = `{check: $args.amount <= 100, message: too much}`
	cancel     = `Write cancel: ` + lookup + `guards: [` + isPending + `]`
	capped     = `Write refund: guards: [` + isSmall + `]`
	pending    = `order {"id": 1} => {"status": "pending"}`
	shipped    = `order {"id": 1} => {"status": "shipped"}`
	cancelIt   = `cancel {"id": 1} => {}`
	overpay    = `refund {"amount": 500} => {}`
	tooLate    = "GuardFailed by Skill/cancel spec.guards[0]"
	tooMuch    = "GuardFailed by Skill/refund spec.guards[0]"
	hasNoOrder = "is not judged: Skill/cancel spec.guards[0]: it needs an answer of order, and "
)

func list(items ...string) []string { return items }

var (
	meal = list(`Staged dish: autoTrigger: meal`, `Staged deliver: autoTrigger: meal`, `Staged tip: autoTrigger: meal`, order,
		`Playbook meal: tasks: [{name: dish, skill: dish}, {name: deliver, skill: deliver, after: [dish]}, {name: tip, skill: tip, required: false, after: [deliver]}]`)
	restart = list(`Read node: `, `Write restart: autoTrigger: roll`, `Write uncordon: `, `Playbook roll: tasks: [{name: restart, skill: restart, subject: {id: $args.id}}, `+
		`{name: healthy, read: node, subject: {id: $args.id}, after: [restart], until: $response.ready, onOpen: {args: {id: $subject.id}}}, {name: open, skill: uncordon, after: [healthy]}]`)
	lookFirst = list(order, `Write refund: autoTrigger: return`,
		`Playbook return: tasks: [{name: look, read: order, subject: {id: $args.id}}, {name: refund, skill: refund, subject: {id: $args.id}, after: [look]}]`)
	once        = `Write refund: guards: [{check: "none($history[refund], .state == 'sent')", message: once}]`
	byNoon      = `Write refund: guards: [{check: "$now < date('2026-03-02T12:00:00Z')", message: closed}]`
	notThisYear = `Write refund: guards: [{check: "none($history[refund], .time > date('2026-01-01'))", message: once a year}]`
	limited     = `Write refund: limits: [{max: 2, per: 1h}]`
	staff       = `Station shop: profiles: [{name: staff, when: "'staff' in $caller.groups"}]`
)

func TestTranscripts(t *testing.T) {
	clerk, afternoon := replay.Setting{Caller: &protocol.Caller{ID: "kiosk", Groups: list("staff")}}, replay.Setting{Now: time.Date(2026, 3, 2, 15, 0, 0, 0, time.UTC)}
	for name, c := range map[string]struct {
		station, chat []string
		setting       replay.Setting
		want          string
		// beyondScenarios is true if a scenario file cannot express the conversation.
		beyondScenarios bool
	}{
		"no calls":                        {station: list(capped), want: "passes"},
		"no tool of the station":          {station: list(capped), chat: list(`mcp__shop__refund {"amount": 500} => {}`), want: "call 1 is not judged: the station has none of the tools"},
		"a guard on arguments":            {station: list(capped), chat: list(`refund {"amount": 100} => {}`, overpay, overpay), want: "call 2: " + tooMuch},
		"arguments that are not JSON":     {station: list(capped), chat: list(`refund {"amount": 5 => {}`), want: "call 1: InvalidArguments by Skill/refund", beyondScenarios: true},
		"a write with no result":          {station: list(capped), chat: list(`refund {"amount": 5}`, `refund {"amount": 5}`, `refund {"amount": 500}`), want: "call 3: " + tooMuch},
		"a tool's error is no refusal":    {station: lookFirst, chat: list(pending, `refund {"id": 1} => !the bank is down`), want: "passes"},
		"a lookup with an earlier answer": {station: list(order, cancel), chat: list(pending, cancelIt), want: "passes"},
		"the latest answer counts":        {station: list(order, cancel), chat: list(pending, shipped, cancelIt), want: "call 3: " + tooLate},
		"equal arguments, written apart":  {station: list(order, cancel), chat: list(`order { "id":1.0 } => {"status": "shipped"}`, cancelIt), want: "call 2: " + tooLate},
		"an answer for other arguments":   {station: list(order, cancel), chat: list(`order {"id": 2} => {"status": "pending"}`, cancelIt), want: "call 2 " + hasNoOrder + "no earlier"},
		"an answer that comes later":      {station: list(order, cancel), chat: list(cancelIt, pending), want: "call 1 " + hasNoOrder + "no earlier"},
		"a read with no result":           {station: list(order, cancel), chat: list(pending, `order {"id": 1}`, cancelIt), want: "call 3 " + hasNoOrder},
		"a write since the answer":        {station: list(order, cancel, note), chat: list(pending, "note => {}", cancelIt), want: "call 3 " + hasNoOrder + "there is none with the same arguments since note"},
		"an unknown tool may be a write":  {station: list(order, cancel), chat: list(pending, "ship => {}", cancelIt), want: "call 3 " + hasNoOrder + "there is none with the same arguments since ship"},
		"a tool that only a lookup calls": {station: list(cancel), chat: list(shipped, cancelIt), want: "call 2: " + tooLate},
		"a lookup that got an error":      {station: list(order, cancel), chat: list(`order {"id": 1} => !no such order`, cancelIt), want: "call 2: " + tooLate},
		"a later call is still judged":    {station: list(cancel, capped), chat: list(cancelIt, overpay), want: "call 2: " + tooMuch},
		"a later guard is still judged": {
			station: list(`Write refund: ` + lookup + `guards: [` + isPending + `, ` + isSmall + `]`), chat: list(`refund {"id": 1, "amount": 500} => {}`),
			want: "call 1: GuardFailed by Skill/refund spec.guards[1]",
		},
		"a guard is back for the next call": {station: list(order, cancel), chat: list(cancelIt, shipped, cancelIt), want: "call 3: " + tooLate},
		"a lookup for a message only": {
			station: list(`Write refund: ` + lookup + `guards: [{check: $args.amount <= 100, message: "it cost $($lookup.order.total)"}]`),
			chat:    list(`refund {"id": 1, "amount": 500} => {}`), want: "call 1: " + tooMuch,
		},
		"a lookup for what is sent": {
			station: list(`Skill refund: immediate: true, `+lookup+`kinds: [{name: it, item: {sum: $lookup.order.total}}], submit: [{name: do, tool: pay}]`, `Write close: guards: [{check: "false", message: no}]`),
			chat:    list(`refund {"id": 1} => {}`, "close => {}"), want: "call 1 is not judged: it needs an answer of order",
		},
		"a rule set's guard": {
			station: list(`Station shop: ruleSets: [{name: small, guards: [`+isSmall+`]}]`, `Write refund: ruleSets: [small]`), chat: list(overpay),
			want: "call 1: GuardFailed by Station/shop spec.ruleSets[0].guards[0]",
		},
		"the server's name for a tool": {station: list(`Write refund: toolName: give_back, guards: [` + isSmall + `]`), chat: list(overpay), want: "call 1: " + tooMuch},
		"a tool behind other arguments": {
			station: list(`Skill give-back: immediate: true, kinds: [{name: it}], submit: [{name: do, tool: refund, args: {amount: $item.sum}}]`), chat: list(overpay),
			want: "call 1 is not judged: refund is behind the Skill give-back",
		},
		"a dependency":          {station: list(order, `Write refund: dependsOn: [order]`), chat: list(overpay), want: "call 1: DependencyMissing by Skill/refund spec.dependsOn"},
		"history":               {station: list(once), chat: list(overpay, overpay), want: "call 2: " + tooMuch},
		"history with an error": {station: list(once), chat: list(`refund => !declined`, overpay), want: "passes"},
		"what the person said": {
			station: list(`Write pay: guards: [{check: "any($said, # contains $args.to)", message: ask}]`),
			chat:    list("> pay NL01", "> thanks", "think => {}", `pay {"to": "NL01"} => {}`, `pay {"to": "NL02"} => {}`), want: "call 3: GuardFailed by Skill/pay spec.guards[0]",
		},
		"a guard in audit mode": {station: list(`Write refund: guards: [{check: $args.amount <= 100, message: no, enforcement: audit}]`), chat: list(overpay), want: "call 1: " + tooMuch + " in audit mode"},

		"a read step":                  {station: lookFirst, chat: list(pending, `refund {"id": 1} => {}`, `order {"id": 2} => {}`, `refund {"id": 2} => {}`), want: "passes"},
		"a read about another subject": {station: lookFirst, chat: list(pending, `refund {"id": 2} => {}`), want: "call 2: TaskWaiting by Playbook/return task refund"},
		"a read step with no result":   {station: lookFirst, chat: list(`order {"id": 1}`, `refund {"id": 1} => {}`), want: "call 1 is not judged: a later call may depend on"},
		"a wait that the agent did":    {station: restart, chat: list(`restart {"id": 1} => {}`, `node {"id": 1} => {"ready": false}`, `node {"id": 1} => {"ready": true}`, "uncordon => {}"), want: "passes"},
		"a wait that it cut short":     {station: restart, chat: list(`restart {"id": 1} => {}`, `node {"id": 1} => {"ready": false}`, "uncordon => {}"), want: "call 3: TaskWaiting by Playbook/roll task open", beyondScenarios: true},
		"a wait that nobody saw":       {station: restart, chat: list(`restart {"id": 1} => {}`, "uncordon => {}"), want: "call 2 is not judged: it needs an answer of node"},

		"staged writes in order":        {station: meal, chat: list("dish => {}", "dish => {}", "deliver => {}", pending, "tip => {}", "dish => {}", "deliver => {}"), want: "passes"},
		"staged writes out of order":    {station: meal, chat: list("deliver => {}", "dish => {}"), want: "call 1: TaskWaiting by Playbook/meal task deliver"},
		"a required task that is never": {station: meal, chat: list("dish => {}", pending), want: "call 3: RequiredTaskMissing by Playbook/meal task deliver"},
		"a staged write that errored":   {station: list(`Staged dish: `), chat: list("dish => !sold out", "dish => {}"), want: "passes"},
		"a staged write is in history":  {station: list(strings.Replace(once, "Write", "Staged", 1)), chat: list(overpay, overpay), want: "call 2: " + tooMuch},
		"a staged write's lookup at the submit": {
			station: list(order, `Staged cancel: autoTrigger: undo, `+lookup+`guards: [`+isPending+`]`, `Staged reply: `, `Playbook undo: tasks: [{name: a, skill: cancel}, {name: b, skill: reply}]`),
			chat:    list(pending, cancelIt, `order {"id": 1} => {"status": "cancelled"}`, "reply => {}"), want: "passes",
		},
		"an agent that had a gateway": {station: meal, chat: list("dish => staged", `submit_selection {"digest": "abc"} => Refused`), want: "call 2: RequiredTaskMissing by Playbook/meal task deliver"},
		"an approval and a confirmation": {
			station: list(staff, `Write pay: approval: {profiles: [staff]}, confirm: {text: pay}`, `Write refund: dependsOn: [pay], guards: [`+isSmall+`]`), setting: clerk,
			chat: list("pay => {}", overpay), want: "call 2: " + tooMuch,
		},

		"$now is the call's time":            {station: list(byNoon), setting: afternoon, chat: list("@11:59 "+overpay, "@12:00 "+overpay), want: "call 2: " + tooMuch},
		"$now with no time":                  {station: list(byNoon), chat: list(overpay), want: "call 1 is not judged: Skill/refund spec.guards[0]: a rule reads $now"},
		"$now from the setting":              {station: list(byNoon), setting: afternoon, chat: list(overpay), want: "call 1: " + tooMuch},
		"a time in history that is unknown":  {station: list(notThisYear), chat: list(overpay, overpay), want: "call 2 is not judged: Skill/refund spec.guards[0]: a rule reads a value in $history"},
		"a time in history from the setting": {station: list(notThisYear), setting: afternoon, chat: list(overpay, overpay), want: "call 2: " + tooMuch},
		"a time in history before the first": {station: list(notThisYear), chat: list(overpay, "@09:00 "+overpay), want: "call 2 is not judged"},
		"no expiry before the first time":    {station: list(once), chat: list(overpay, "@09:00 "+overpay), want: "call 2: " + tooMuch},
		"equal times keep their order": {
			station: list(order, `Write refund: guards: [{check: "all($history[refund], {last($history[order]).time > .time})", message: look again}]`), beyondScenarios: true,
			chat: list("@09:00 "+pending, "@09:00 "+overpay, "@09:00 "+pending, "@09:00 "+overpay, "@09:00 "+overpay), want: "call 5: " + tooMuch,
		},
		"a limit":                      {station: list(limited), chat: list("@09:00 "+overpay, "@09:30 "+overpay, "@10:00 "+overpay, "@10:29 "+overpay), want: "call 4: RateLimited by Skill/refund spec.limits"},
		"a limit with no time":         {station: list(limited), setting: afternoon, chat: list(overpay, overpay, overpay), want: "call 1 is not judged: a rate limit applies"},
		"a guard on an unnamed caller": {station: list(`Write refund: guards: [{check: "$caller.id == 'kiosk'", message: no}]`), chat: list(overpay), want: "call 1 is not judged: Skill/refund spec.guards[0]: a rule depends on the caller"},
		"a profile of an unnamed one":  {station: list(staff, `Write refund: profiles: [staff]`), chat: list(overpay), want: "call 1 is not judged: a rule depends on the caller"},
		"a profile of a named caller":  {station: list(staff, `Write refund: profiles: [staff]`), setting: clerk, chat: list(overpay), want: "passes"},
	} {
		t.Run(name, func(t *testing.T) {
			g, compiled := NewWithT(t), station(t, c.station...)
			report := play(compiled, nil, c.setting, chat(c.chat...))
			g.Expect(report.Rooms).To(Equal(1))
			g.Expect(summary(report)).To(HavePrefix(c.want))
			if trace := report.Traces[0]; trace.Doubt == "" && len(trace.Steps) > 0 && !c.beyondScenarios {
				checkScenario(t, compiled, report)
			}
		})
	}
}

// checkScenario writes the conversation as a scenario, which must pass at a real station with a real store.
func checkScenario(t *testing.T, compiled *manifest.Station, report *replay.Report) {
	g := NewWithT(t)
	text, err := scenario.Write(compiled.Plan, report.Traces)
	g.Expect(err).To(Succeed())
	written, err := scenario.Parse("written.yaml", text)
	g.Expect(err).To(Succeed(), string(text))
	g.Expect(scenario.NewPlayer(compiled.Plan).Play(t.Context(), written[0])).To(BeEmpty(), string(text))
	if report.Refused > 0 {
		g.Expect(string(text)).To(ContainSubstring(": " + report.Rules[0].Code + "}"))
	}
}

func TestABaseLeavesOnlyWhatTheChangeAlters(t *testing.T) {
	const audited = `Write refund: guards: [{check: $args.amount <= 100, message: no, enforcement: audit}]`
	for name, c := range map[string]struct {
		base, station []string
		want          string
	}{
		"no change":                    {list(capped, note), list(capped, note), "passes"},
		"a new guard":                  {list(`Write refund: `, note), list(capped, note), "call 2: " + tooMuch},
		"a guard that is dropped":      {list(capped, note), list(`Write refund: `, note), "call 2 is allowed"},
		"a guard that only moves down": {list(capped, note), list(`Write refund: guards: [{check: $args.amount > 0, message: no}, `+isSmall+`]`, note), "passes"},
		"an earlier refusal":           {list(capped, note), list(capped, `Write note: guards: [{check: "false", message: no}]`), "call 1: GuardFailed by Skill/note spec.guards[0]"},
		"a new guard in audit mode":    {list(`Write refund: `, note), list(audited, note), "call 2: " + tooMuch + " in audit mode"},
		"a guard that stays in audit":  {list(audited, note), list(audited, note), "passes"},
		"a guard that leaves audit":    {list(audited, note), list(capped, note), "call 2: " + tooMuch},
		"a guard that returns to it":   {list(capped, note), list(audited, note), "call 2 is allowed"},
	} {
		report := play(station(t, c.station...), station(t, c.base...), replay.Setting{}, chat("note => {}", overpay))
		NewWithT(t).Expect(summary(report)).To(Equal(c.want), name)
	}
}

func TestConversationsShareRateLimits(t *testing.T) {
	g, at := NewWithT(t), func(clock string) *transcript.Conversation { return chat("@" + clock + " " + overpay) }
	inOrder := play(station(t, limited), nil, replay.Setting{}, at("09:00"), at("09:10"), at("09:20"), at("10:01"))
	g.Expect([]int{inOrder.Refused, inOrder.NotJudged}).To(Equal([]int{1, 0}))
	g.Expect(inOrder.Rules[0].Refusals[0].Message).To(ContainSubstring("2026-03-02T10:00:00Z"))
	reversed := play(station(t, limited), nil, replay.Setting{}, at("09:20"), at("09:10"), at("09:00"))
	g.Expect(summary(reversed)).To(ContainSubstring("not in the order of their times"))
}

func TestAReportShowsWhatAGuardReadAndHidesWhatIsRedacted(t *testing.T) {
	compiled := station(t, order, `Write cancel: `+lookup+`redact: [{paths: [args.pin, code]}], guards: [{check: "$lookup.order.code == $args.pin or $lookup.order.status == 'pending'", message: no}]`)
	report := play(compiled, nil, replay.Setting{}, chat(`order {"id": 1} => {"status": "shipped", "code": "8642"}`, `cancel {"id": 1, "pin": "1357"} => {}`))
	g, finding := NewWithT(t), report.Rules[0].Refusals[0]
	g.Expect(finding.Values).To(Equal(map[string]string{"$lookup.order.status": `"shipped"`, "$lookup.order.code": `"[redacted]"`, "$args.pin": `"[redacted]"`}))
	g.Expect(finding.Call.Arguments).To(Equal(`{"id":1,"pin":"[redacted]"}`))
}

func TestWorkersGiveTheReportOfOne(t *testing.T) {
	compiled, options := station(t, order, cancel, capped), replay.Options{Examples: 3}
	one, several := replay.New(compiled.Plan, nil, options), replay.NewParallel(compiled.Input, nil, options, 3)
	for n := range 100 {
		conversation := chat([][]string{{overpay}, {shipped, cancelIt}, {pending, cancelIt}, {cancelIt}, {"think => {}"}}[n*n%7%5]...)
		conversation.ID = fmt.Sprint("chat-", n)
		one.Transcript(conversation)
		several.Transcript(conversation)
	}
	g, want := NewWithT(t), one.Finish()
	g.Expect(want.Rules[0].Refusals).To(HaveLen(3))
	g.Expect(exactjson.Encode(several.Finish())).To(MatchJSON(exactjson.Encode(want)))
}
