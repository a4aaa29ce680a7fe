package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
)

// Sample is the sample that Play is written for.
const Sample = "canteen"

const groupRequest = "There'll be nine of us at the review, can you sort out food for the team?"

var deliverToRoom12 = Args{"kind": "delivery", "address": "room 12"}

// script is a conversation in progress. Only the agent's calls are scripted. What it prints for the station and
// the kitchen comes from their real responses.
type script struct {
	site  *Site
	agent *Agent
	out   io.Writer
	room  string
}

// Play runs the scripted agent on a new site of Sample. It fails if the station does not behave as the script
// expects.
func Play(ctx context.Context, site *Site, out io.Writer) error {
	agent, err := site.Connect(ctx)
	if err != nil {
		return err
	}
	defer agent.Close()
	s := &script{site: site, agent: agent, out: out}
	fmt.Fprintln(out, "A canteen takes orders from AI agents. Convoy stands between the agent and the kitchen's tools.")
	for i, scene := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"An agent cannot skip a step", s.skipStep},
		{"Writes wait in a selection, then are sent in order", s.submit},
		{"The model only observes until it is proven", s.promote},
		{"Now the model opens the right playbook, and only when there is one", s.openByModel},
		{"A lunch hour, to give the console something to show", s.lunchHour},
	} {
		fmt.Fprintf(out, "\n%d. %s\n\n", i+1, scene.title)
		if err := scene.play(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *script) skipStep(ctx context.Context) error {
	s.begin("lunch", "One curry to room 12, please.")
	answer, err := s.call(ctx, "start_playbook", Args{"playbook": "meal-order"})
	if err != nil {
		return err
	}
	s.say("station", "opened %s", steps(answer.Journey))

	if answer, err = s.try(ctx, "choose_handover", deliverToRoom12); err != nil {
		return err
	}
	if answer.Refusal == nil {
		return errors.New("the station accepted a delivery with nothing to deliver")
	}
	s.say("station", "REFUSED (%s) %s", answer.Refusal.Code, answer.Refusal.Message)
	return s.showKitchen(0)
}

func (s *script) submit(ctx context.Context) error {
	answer, err := s.call(ctx, "choose_dishes", Args{})
	if err != nil {
		return err
	}
	var labels []string
	for _, offer := range answer.Offers {
		labels = append(labels, offer.Label)
	}
	s.say("station", "offers %s", strings.Join(labels, ", "))
	curry := slices.Index(labels, "Chickpea curry")
	if curry < 0 {
		return errors.New("the kitchen offers no curry")
	}

	if _, err = s.stage(ctx, "add_to_selection", Args{"offer": answer.Offers[curry].ID, "quantity": 1}); err != nil {
		return err
	}
	if answer, err = s.stage(ctx, "choose_handover", deliverToRoom12); err != nil {
		return err
	}
	if err := s.showKitchen(0); err != nil {
		return err
	}

	s.say("person", "%q", "Yes, go ahead.")
	if answer, err = s.call(ctx, "submit_selection", Args{"digest": answer.Selection.Digest}); err != nil {
		return err
	}
	s.say("station", "the submit is %s", answer.Submit.State)
	return s.showKitchen(2)
}

func (s *script) promote(ctx context.Context) error {
	if err := s.ask(ctx, "before", groupRequest, ""); err != nil {
		return err
	}
	report, err := s.site.status(ctx)
	if err != nil {
		return err
	}
	s.showStatus(report)

	count, err := s.site.importLabels(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintln(s.out)
	s.say("admin", "POST /admin/labels with %d made-up requests, model-labelled.", count)
	s.say("", "The model trains on one half and is evaluated on the other, with the default settings.")
	if report, err = s.site.awaitEnforce(ctx); err == nil {
		s.showStatus(report)
	}
	return err
}

func (s *script) openByModel(ctx context.Context) error {
	if err := s.ask(ctx, "after", groupRequest, "group-lunch"); err != nil {
		return err
	}
	fmt.Fprintln(s.out)
	return s.ask(ctx, "aside", "Is the car park open at the weekend?", "")
}

// ask starts a conversation with seek_guidance, which must open the given playbook, or none if it is "".
func (s *script) ask(ctx context.Context, room, request, playbook string) error {
	s.begin(room, request)
	s.say("agent", "seek_guidance, with those words")
	answer, err := s.agent.Call(ctx, room, "seek_guidance", Args{"request": request})
	switch {
	case err != nil:
		return err
	case answer.Guidance == nil || answer.Guidance.Opened != playbook:
		return fmt.Errorf("the station gave an unexpected answer to %q: %s", request, answer.Text)
	case playbook == "":
		s.say("station", "opens nothing")
	default:
		s.say("station", "the model scores %s at %.2f", answer.Guidance.Candidates[0].Name, answer.Guidance.Candidates[0].Score)
		s.say("", "opened %s", steps(answer.Journey))
	}
	return nil
}

func (s *script) begin(room, words string) {
	s.room = room
	s.say("person", "%q", words)
}

// try makes a call that the station may refuse.
func (s *script) try(ctx context.Context, tool string, args Args) (protocol.Answer, error) {
	s.say("agent", "%s %s", tool, exactjson.Encode(args))
	return s.agent.Call(ctx, s.room, tool, args)
}

func (s *script) call(ctx context.Context, tool string, args Args) (protocol.Answer, error) {
	answer, err := s.try(ctx, tool, args)
	if err == nil && answer.Refusal != nil {
		err = fmt.Errorf("the station refused %s: %s", tool, answer.Refusal.Message)
	}
	return answer, err
}

func (s *script) stage(ctx context.Context, tool string, args Args) (protocol.Answer, error) {
	answer, err := s.call(ctx, tool, args)
	if err == nil {
		s.say("station", "staged %q", answer.Line.Label)
	}
	return answer, err
}

func (s *script) showKitchen(want int) error {
	writes := s.site.Writes()
	if len(writes) == 0 {
		s.say("kitchen", "has received no write")
	}
	for _, write := range writes {
		s.say("kitchen", "received %s %s", write.Tool, write.Arguments)
	}
	if len(writes) != want {
		return fmt.Errorf("the kitchen has received %d writes, not %d", len(writes), want)
	}
	return nil
}

func (s *script) showStatus(report status.Report) {
	s.say("status", "mode: %s", report.Mode)
	for _, door := range report.Doors {
		if door.Door == calibration.SeekGuidance {
			s.say("", "evaluated on %d requests: the model was sure of %d, and right on %d of those", door.Rooms, door.Right+door.Wrong, door.Right)
		}
	}
	conditions := make([]string, len(report.Conditions))
	for i, condition := range report.Conditions {
		conditions[i] = fmt.Sprintf("%s=%t", condition.Type, condition.Status)
	}
	s.say("", "%s", strings.Join(conditions, "  "))
}

func (s *script) say(who, format string, args ...any) {
	fmt.Fprintf(s.out, "   %-8s %s\n", who, fmt.Sprintf(format, args...))
}

func steps(view *protocol.JourneyView) string {
	labels := make([]string, len(view.Steps))
	for i, step := range view.Steps {
		labels[i] = step.Label
	}
	return view.Playbook + ": " + strings.Join(labels, " > ")
}
