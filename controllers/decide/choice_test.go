package decide_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/controllers/decide"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/test/testenv/fixture"
)

func breakPlaybook(in *compiler.Input) { in.Playbooks[0].Spec.Tasks[0].Skill = "missing" }
func suspendWrap(in *compiler.Input)   { in.Skills[1].Spec.Suspend = true }

func tokens(names ...string) edit {
	return func(in *compiler.Input) {
		for _, name := range names {
			in.Station.Spec.Auth.Tokens = append(in.Station.Spec.Auth.Tokens, fixture.Token(name))
		}
	}
}

func refusals(c decide.Choice) (lines []string) {
	for _, f := range c.Findings.Refusals {
		lines = append(lines, f.Kind+" "+f.Name+": "+string(f.Code)+" at "+f.Path)
	}
	return lines
}

// expectServed checks that the choice's bundle, revision and plan all describe want.
func expectServed(c decide.Choice, want *bundle.Bundle) {
	GinkgoHelper()
	Expect(c.Bundle).To(Equal(want))
	Expect(c.Revision).To(Equal(want.Revision()))
	Expect(c.Plan.Skills).To(HaveLen(len(want.Skills)))
	for _, skill := range want.Skills {
		Expect(c.Plan.SkillByName).To(HaveKeyWithValue(skill.Name, HaveField("Withdrawn", skill.Spec.Suspend)))
	}
}

const unknownSkill = "Playbook return: UnknownSkill at spec.tasks[0].skill"

var _ = Describe("Choose", func() {
	DescribeTable("serves the current objects if they compile", func(lastGood *bundle.Bundle) {
		c := decide.Choose(shop(), lastGood)
		Expect(refusals(c)).To(BeEmpty())
		expectServed(c, bundle.New(shop()))
	},
		Entry("without a last good bundle", nil),
		Entry("without the restrictions of the last good bundle", bundle.New(shop(suspendWrap, maxMode("observe"), tokens("kiosk")))),
	)

	It("serves a station that has only warnings, and reports them", func() {
		in := shop(func(in *compiler.Input) { in.Playbooks[0].Spec.Activation.Intent = "" })
		c := decide.Choose(in, nil)
		Expect(c.Findings.Warnings).To(ConsistOf(HaveField("Code", compiler.StartOnly)))
		expectServed(c, bundle.New(in))
	})

	DescribeTable("serves nothing", func(in compiler.Input, lastGood *bundle.Bundle, want ...string) {
		c := decide.Choose(in, lastGood)
		Expect(refusals(c)).To(ConsistOf(want))
		Expect(c).To(Equal(decide.Choice{Findings: c.Findings}))
	},
		Entry("if there are no objects", compiler.Input{}, bundle.New(shop())),
		Entry("if the Station is missing", compiler.Input{Skills: shop().Skills[:1]}, bundle.New(shop()), "Skill refund: UnknownStation at spec.station"),
		Entry("if the station has never compiled", shop(breakPlaybook), nil, unknownSkill),
		Entry("if the last good bundle no longer compiles", shop(breakPlaybook), bundle.New(shop(tokens("kiosk", "kiosk"))), unknownSkill),
	)

	DescribeTable("serves the last good bundle, and reports the refusal of the current objects", func(change edit, want string) {
		c := decide.Choose(shop(change), bundle.New(shop()))
		Expect(refusals(c)).To(ConsistOf(want))
		expectServed(c, bundle.New(shop()))
	},
		Entry("if a Playbook is refused", breakPlaybook, unknownSkill),
		Entry("if the Station is refused", func(in *compiler.Input) { in.Station.Spec.Guidance.Suggest = 0.99 }, "Station shop: Thresholds at spec.guidance.suggest"),
		Entry("if the bundle is too large", func(in *compiler.Input) { in.Skills[0].Spec.Input = fixture.HugeSchema() }, "Station shop: Invalid at spec"),
	)

	DescribeTable("applies only restrictions while the station does not compile", func(old, current, served edit) {
		lastGood, in := bundle.New(shop(old)), shop(current, breakPlaybook)
		expectServed(decide.Choose(in, lastGood), bundle.New(shop(served)))
		Expect(lastGood).To(Equal(bundle.New(shop(old))), "the last good bundle must not be modified")
		Expect(in).To(Equal(shop(current, breakPlaybook)), "the input must not be modified")
	},
		Entry("a suspended Skill is withdrawn", unchanged, suspendWrap, suspendWrap),
		Entry("a deleted Skill is withdrawn", unchanged, func(in *compiler.Input) { in.Skills = in.Skills[:1] }, suspendWrap),
		Entry("a resumed Skill stays withdrawn", suspendWrap, unchanged, suspendWrap),
		Entry("a new Skill is not served", unchanged, func(in *compiler.Input) { in.Skills = append(in.Skills, *fixture.Skill("", "print")) }, unchanged),
		Entry("another field is not changed", unchanged, func(in *compiler.Input) { in.Station.Spec.Language = "fr" }, unchanged),
		Entry("a lower maxMode applies", maxMode("enforce"), maxMode("suggest"), maxMode("suggest")),
		Entry("a higher maxMode does not", maxMode("observe"), maxMode("suggest"), maxMode("observe")),
		Entry("unchecked becomes automatic", promotion("unchecked"), promotion("automatic"), promotion("automatic")),
		Entry("unchecked becomes approved", promotion("unchecked"), promotion("approved"), promotion("approved")),
		Entry("automatic becomes approved", promotion("automatic"), promotion("approved"), promotion("approved")),
		Entry("automatic does not become unchecked", promotion("automatic"), promotion("unchecked"), promotion("automatic")),
		Entry("approved does not become automatic", promotion("approved"), promotion("automatic"), promotion("approved")),
		Entry("approved does not become unchecked", promotion("approved"), promotion("unchecked"), promotion("approved")),
	)

	DescribeTable("keeps the old auth while the station does not compile", func(old, current edit, pending *v1alpha1.Auth) {
		lastGood, want := bundle.New(shop(old)), bundle.New(shop(old))
		lastGood.PendingAuth, want.PendingAuth = &v1alpha1.Auth{Anonymous: true}, pending
		expectServed(decide.Choose(shop(current, breakPlaybook), lastGood), want)
	},
		Entry("and requires a new auth as well", unchanged, tokens("kiosk"), &v1alpha1.Auth{Tokens: []v1alpha1.Token{fixture.Token("kiosk")}}),
		Entry("and requires the default auth as well if auth is removed", tokens("kiosk"), unchanged, &v1alpha1.Auth{}),
		Entry("and drops the pending auth if the change is undone", tokens("kiosk"), tokens("kiosk"), nil),
	)

	It("withdraws every Skill if the new auth is refused", func() {
		in := shop(tokens("kiosk", "kiosk"))
		want := bundle.New(shop(suspendWrap, func(in *compiler.Input) { in.Skills[0].Spec.Suspend = true }))
		want.PendingAuth = &in.Station.Spec.Auth
		c := decide.Choose(in, bundle.New(shop()))
		Expect(refusals(c)).To(ConsistOf("Station shop: DuplicateName at spec.auth.tokens[1].name"))
		expectServed(c, want)
	})
})

var _ = Describe("Fallback", func() {
	It("delays a valid change, except for its restrictions", func() {
		in := shop(suspendWrap, func(in *compiler.Input) { in.Playbooks = nil })
		expectServed(decide.Fallback(in, bundle.New(shop()), compiler.Report{}), bundle.New(shop(suspendWrap)))
	})

	It("does not take a Skill's path for the Station's auth", func() {
		findings := compiler.Report{Refusals: []compiler.Finding{{Code: compiler.Invalid, Kind: v1alpha1.KindSkill, Name: "wrap", Path: "spec.author"}}}
		expectServed(decide.Fallback(shop(), bundle.New(shop()), findings), bundle.New(shop()))
	})
})
