package demo

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/guidance/patterns"
	"convoy.dev/convoy/runtime/protocol"
)

//go:embed lunch.yaml
var lunchAdditions []byte

// abandonedRequests start conversations that go no further, so that some decisions need a label. A language
// model wrote them.
var abandonedRequests = []string{
	"lunch for the eight of us in the workshop, please", "I'm hungry, can I get a curry", "we need food for the whole team at noon",
	"get me a bowl of soup for my lunch", "order lunch for twelve people at the offsite", "I'd like something to eat at my desk",
	"cater our planning meeting, we are ten", "one salad to take away for me", "food for all of us at the team review",
	"can I have a lasagne for myself", "feed the group of six at our meeting", "I want one meal delivered to me",
}

// lunchHour plays made-up conversations. Some of them go wrong, as real ones do.
func (s *script) lunchHour(ctx context.Context) error {
	if err := s.site.addForLunch(); err != nil {
		return err
	}
	s.say("admin", "adds two tools that no playbook governs, and tries a new rule in audit mode")
	var plays []func(*diner)
	for _, kind := range []struct {
		rooms int
		play  func(*diner)
	}{
		{14, (*diner).orderMeal}, {6, (*diner).skipAhead}, {4, (*diner).wantSoldOut}, {3, (*diner).wantSoupDelivered},
		{4, (*diner).walkAway}, {5, (*diner).feedTeam}, {2, (*diner).overspend}, {9, (*diner).moveDesk},
	} {
		plays = append(plays, slices.Repeat([]func(*diner){kind.play}, kind.rooms)...)
	}
	for _, request := range abandonedRequests {
		plays = append(plays, func(d *diner) { d.do("seek_guidance", Args{"request": request}) })
	}
	rng := rand.New(rand.NewPCG(1, 2))
	rng.Shuffle(len(plays), func(i, j int) { plays[i], plays[j] = plays[j], plays[i] })
	refusals := 0
	for i, play := range plays {
		d := &diner{ctx: ctx, agent: s.agent, room: fmt.Sprintf("chat-%d", 101+i), rng: rng}
		if play(d); d.err != nil {
			return d.err
		}
		refusals += d.refusals
	}
	s.say("agents", "hold %d made-up conversations, and are refused %d times", len(plays), refusals)
	var suggestions []patterns.Suggestion
	if err := s.site.admin(ctx, http.MethodGet, "/admin/suggestions", nil, &suggestions); err != nil {
		return err
	}
	s.say("station", "suggests %d playbook for the new tools, from the order in which agents used them", len(suggestions))
	return nil
}

// addForLunch adds the resources in lunch.yaml. It also logs the values that guards read, and treats a
// conversation as finished after a second instead of the default half hour.
func (s *Site) addForLunch() error {
	var added struct {
		Skills []v1alpha1.Skill `json:"skills"`
		Guard  v1alpha1.Guard   `json:"auditGuard"`
	}
	if err := yaml.UnmarshalStrict(lunchAdditions, &added); err != nil {
		return err
	}
	s.input.Station = s.input.Station.DeepCopy()
	s.input.Station.Spec.Audit.Arguments = true
	s.input.Station.Spec.Calibration.SettleAfter.Duration = time.Second
	s.input.Skills, s.input.Playbooks = slices.Concat(s.input.Skills, added.Skills), slices.Clone(s.input.Playbooks)
	meal := &s.input.Playbooks[slices.IndexFunc(s.input.Playbooks, func(p v1alpha1.Playbook) bool { return p.Name == "meal-order" })].Spec
	meal.SubmitGuards = slices.Concat(meal.SubmitGuards, []v1alpha1.Guard{added.Guard})
	return s.apply()
}

// diner is one conversation. After an error, its calls do nothing.
type diner struct {
	ctx      context.Context
	agent    *Agent
	room     string
	rng      *rand.Rand
	last     protocol.Answer
	refusals int
	err      error
}

func (d *diner) do(tool string, args Args) {
	if d.err != nil {
		return
	}
	if d.last, d.err = d.agent.Call(d.ctx, d.room, tool, args); d.last.Refusal != nil {
		d.refusals++
	}
}

func (d *diner) start(playbook string) { d.do("start_playbook", Args{"playbook": playbook}) }

func (d *diner) pick(dish string, quantity int) {
	d.do("choose_dishes", Args{})
	if i := slices.IndexFunc(d.last.Offers, func(offer protocol.OfferView) bool { return offer.Label == dish }); i >= 0 {
		d.do("add_to_selection", Args{"offer": d.last.Offers[i].ID, "quantity": quantity})
	}
}

func (d *diner) submit() {
	if d.last.Selection != nil {
		d.do("submit_selection", Args{"digest": d.last.Selection.Digest})
	}
}

func (d *diner) address() string { return fmt.Sprintf("room %d", 1+d.rng.IntN(40)) }

func (d *diner) finishMeal() {
	d.pick([]string{"Chickpea curry", "Spinach lasagne", "Chicken salad"}[d.rng.IntN(3)], []int{1, 1, 1, 2, 3}[d.rng.IntN(5)])
	d.do("choose_handover", Args{"kind": "delivery", "address": d.address()})
	if d.rng.IntN(3) == 0 {
		d.do("courier_note", Args{"text": "Please knock"})
	}
	d.submit()
}

func (d *diner) orderMeal() {
	d.start("meal-order")
	d.finishMeal()
}

func (d *diner) skipAhead() {
	d.start("meal-order")
	d.do("choose_handover", Args{"kind": "pickup"})
	d.finishMeal()
}

func (d *diner) wantSoldOut() {
	d.start("meal-order")
	d.pick("Fish pie", 1)
	d.finishMeal()
}

func (d *diner) wantSoupDelivered() {
	d.start("meal-order")
	d.pick("Leek soup", 1)
	d.do("choose_handover", Args{"kind": "delivery", "address": d.address()})
	d.do("choose_handover", Args{"kind": "pickup"})
	d.submit()
}

func (d *diner) walkAway() {
	d.start("meal-order")
	d.pick("Chicken salad", 1)
	d.do("abandon_playbook", Args{"reason": "they went out to eat"})
}

func (d *diner) groupLunch(portions int, team string) {
	d.start("group-lunch")
	d.pick("Spinach lasagne", portions)
	d.do("choose_handover", Args{"kind": "delivery", "address": d.address()})
	d.do("charge_team", Args{"team": team})
}

func (d *diner) feedTeam() {
	d.groupLunch(6+d.rng.IntN(5), "platform")
	d.submit()
}

func (d *diner) overspend() { d.groupLunch(14, "design") }

// moveDesk amends the order of the demo's second scene.
func (d *diner) moveDesk() {
	d.do("redirect_order", Args{"order_id": "order-1", "address": d.address()})
	d.do("warn_courier", Args{"order_id": "order-1", "text": "The address has changed"})
}
