package station_test

import (
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store/storetest"
)

// openWithSkill starts a station whose one skill, act, has this in its spec.
func openWithSkill(t *testing.T, spec string) testStation {
	t.Helper()
	compiled, err := manifest.Parse("desk.yaml", []byte(`
{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: desk}, spec: {upstreams: [{name: tools, mcp: {url: "http://tools.invalid"}}], profiles: [
  {name: contractor, when: "'contractors' in $caller.groups"}, {name: junior, when: "$caller.claims.level == 1"}, {name: known, when: "$caller.id != ''"}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: act}, spec: {station: desk, cognitive: {objective: act}, `+spec+`}}`)).Station()
	must(t, err)
	return (&testEnv{t: t, store: storetest.New(t), plan: compiled.Plan}).replica()
}

func TestRulesAndServersSeeTheConvertedArguments(t *testing.T) {
	s := openWithSkill(t, `immediate: true, kinds: [{name: cash}, {name: card}], submit: [{name: pay, tool: pay}],
		input: {type: object, required: [currency], properties: {amount: {type: number}, currency: {default: EUR}, note: {type: string}}},
		guards: [{check: "$args.amount <= 100 and $args.currency == 'EUR' and $args.kind == 'cash'", message: too much}]`)
	equal(t, "a text over the maximum", code(s.call("act", `{"kind": "cash", "amount": "1000"}`)), "GuardFailed")
	equal(t, "a name in the wrong case", code(s.call("act", `{"kind": "cash", "amount": 1, "Amount": 1000}`)), "InvalidArguments")
	equal(t, "kind in the wrong case", code(s.call("act", `{"kind": "cash", "Kind": "card", "amount": 1}`)), "InvalidArguments")
	equal(t, "no kind", code(s.call("act", `{"amount": 1}`)), "InvalidArguments")
	equal(t, "a text under the maximum", code(s.call("act", `{"kind": "cash", "amount": "9.50", "note": null}`)), "")
	equal(t, "the calls", s.called(), "pay")
	equal(t, "the arguments", exactjson.Text(s.got[0].Args), `{"amount":9.50,"currency":"EUR"}`)
}

func TestBuiltInToolsConvertTheirArguments(t *testing.T) {
	s := open(t)
	equal(t, "a quantity as a text", code(s.call(plan.AddToSelection, `{"offer": "none", "quantity": "2"}`)), code(s.call(plan.AddToSelection, `{"offer": "none", "quantity": 2}`)))
	equal(t, "a name in the wrong case", code(s.call(plan.AddToSelection, `{"offer": "none", "Quantity": 2}`)), "InvalidArguments")
}

func TestAGuardFailsIfItNeedsUnknownFactsAboutTheCaller(t *testing.T) {
	overage := protocol.Caller{GroupsUnknown: true}
	changing := protocol.Caller{Groups: []string{"staff"}, UncertainGroups: []string{"contractors"}}
	for _, c := range []struct {
		check  string
		caller protocol.Caller
		want   string
	}{
		{`'contractors' not in $caller.groups and 'contractor' not in profiles and 'junior' not in profiles`, protocol.Caller{}, ""},
		{`'contractors' not in $caller.groups`, overage, "GuardFailed"},
		{`'contractor' not in profiles`, overage, "GuardFailed"},
		{`'known' in profiles`, overage, ""},
		{`'contractors' not in $caller.groups`, changing, "GuardFailed"},
		{`'contractor' not in profiles`, changing, "GuardFailed"},
		{`'staff' in $caller.groups`, changing, ""},
		{`'junior' not in profiles`, protocol.Caller{Claims: map[string]any{"level": "1"}}, "GuardFailed"},
	} {
		s := openWithSkill(t, `invoke: {tool: look}, guards: [{check: "`+c.check+`", message: not for you}]`)
		equal(t, c.check, code(s.send(protocol.Request{Tool: "act", Caller: c.caller})), c.want)
	}
}
