package station_test

import (
	"fmt"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

func openWithConfirmation(t *testing.T) testStation {
	t.Helper()
	return open(t, "  selection:\n", "  selection:\n    confirmation: person\n")
}

// ask makes a call from a host that supports elicitation.
func (s testStation) ask(tool, args string, consent *protocol.Consent) protocol.Answer {
	return s.send(protocol.Request{Tool: tool, Arguments: []byte(args), CanAsk: true, Consent: consent})
}

func (s testStation) confirmInWidget(digest, secret string) protocol.Answer {
	return s.call(plan.ConfirmSelection, fmt.Sprintf(`{"digest": %q, "secret": %q}`, digest, secret))
}

func yes(asked protocol.Answer) *protocol.Consent {
	return &protocol.Consent{Secret: asked.Prompt.Secret, Given: true}
}

func TestNothingIsSentWithoutThePersonsConfirmation(t *testing.T) {
	s := openWithConfirmation(t)
	s.call("donate", `{"note": "a\n- b \u202e"}`)
	equal(t, "a host that cannot ask", code(s.submit()), "ConfirmationNeeded")
	asked := s.ask(plan.SubmitSelection, s.digest(), nil)
	equal(t, "prompt", asked.Prompt.Message, "Send this?\n"+`- donate: donation {"note":"a\n- b \u202e"}`)

	equal(t, "a made-up secret asks again", s.ask(plan.SubmitSelection, s.digest(), &protocol.Consent{Secret: "x", Given: true}).Prompt != nil, true)
	equal(t, "declined", code(s.ask(plan.SubmitSelection, s.digest(), &protocol.Consent{Secret: asked.Prompt.Secret})), "ConfirmationNeeded")
	again := s.ask(plan.SubmitSelection, s.digest(), yes(asked))
	equal(t, "a used secret asks again", again.Prompt != nil, true)
	s.call("donate")
	again = s.ask(plan.SubmitSelection, s.digest(), yes(again))
	equal(t, "the secret of another digest asks again", again.Prompt != nil, true)
	equal(t, "sent", s.called(), "")

	equal(t, "at another replica", s.replica().ask(plan.SubmitSelection, s.digest(), yes(again)).Submit.State, "complete")
	equal(t, "sent", s.called(), "give give")
	equal(t, "logged", strings.Contains(s.events(), "declined refused added confirmed"), true)
}

func TestTheWidgetConfirmsWithASecretThatTheModelNeverSees(t *testing.T) {
	s := openWithConfirmation(t)
	stale, shown := s.call("donate"), s.call("donate")
	digest := shown.Selection.Digest
	equal(t, "visible to the model", strings.Contains(shown.Text+string(exactjson.Encode(shown)), shown.Secret), false)
	equal(t, "an old digest", code(s.confirmInWidget(stale.Selection.Digest, stale.Secret)), "SelectionChanged")
	for _, secret := range []string{"", digest, stale.Secret} {
		shown = s.confirmInWidget(digest, secret)
		equal(t, "the secret "+secret, code(shown), "ConfirmationNeeded")
	}
	equal(t, "sent", s.called(), "")
	equal(t, "in the log", strings.Contains(string(exactjson.Encode(s.log())), stale.Secret), false)
	for range 2 {
		equal(t, "pressed", s.replica().confirmInWidget(digest, shown.Secret).Submit.State, "complete")
	}
	equal(t, "sent", s.called(), "give give")
}

func TestAnImmediateWriteWaitsForThePerson(t *testing.T) {
	s := openWithConfirmation(t)
	s.call("donate")
	for range 2 {
		refused := s.call("print", `{"copies": 1}`)
		equal(t, "a host that cannot ask", code(refused), "ConfirmationNeeded")
		equal(t, "lines", len(refused.Selection.Lines), 2)
	}
	asked := s.ask("print", `{"copies": 1}`, nil)
	equal(t, "prompt", asked.Prompt.Message, "Send this?\n"+`- print: printout {"copies":1}`)
	equal(t, "confirming one line does not confirm the selection", s.ask(plan.SubmitSelection, s.digest(), yes(asked)).Prompt != nil, true)
	other := s.ask("print", `{"copies": 99}`, yes(asked))
	equal(t, "confirming one line does not confirm other arguments", other.Prompt != nil, true)
	declined := s.ask("print", `{"copies": 99}`, &protocol.Consent{Secret: other.Prompt.Secret})
	equal(t, "declined", code(declined), "ConfirmationNeeded")
	equal(t, "lines after declining", len(declined.Selection.Lines), 1)
	equal(t, "sent", s.called(), "")

	asked = s.ask("print", `{}`, nil)
	equal(t, "a confirmed call gets the tool's answer", s.replica().ask("print", `{}`, yes(asked)).Raw != nil, true)
	equal(t, "a confirmation is valid only once", s.ask("print", `{}`, yes(asked)).Prompt != nil, true)
	equal(t, "sent", s.called(), "print")
}

func TestADeclinedConfirmationNeverSendsALine(t *testing.T) {
	t.Parallel()
	s := bank(t, payNow+", approval: {profiles: [chief]}")
	request := pay(seven)
	s.send(request)
	request.Consent = &protocol.Consent{Given: false}
	equal(t, "the waiting line", code(s.send(request)), "ConfirmationNeeded")
	request.Consent.Given = true
	s.send(request)
	s.send(request)
	equal(t, "calls without an approval", s.called(), "")
}
