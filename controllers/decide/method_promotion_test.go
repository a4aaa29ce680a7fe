package decide_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

var _ = Describe("Promote, for a choice of method", func() {
	const name = "refund/pay"
	reported := func(e calibration.Evidence, model status.Model) *status.Report {
		return &status.Report{Choices: []status.Choice{{Name: name, Evidence: e, Model: model}}}
	}
	wasIn := func(mode calibration.Mode) edit {
		return func(in *compiler.Input) {
			in.Station.Status.Guidance.Choices = []v1alpha1.ChoiceStatus{{Name: name, MaxMode: string(mode), Evidence: v1alpha1.DoorStatus{Rooms: 200, Right: 150}}}
		}
	}
	var (
		proof          = reported(calibration.Evidence{Rooms: 200, Right: 150, Wrong: 1}, status.Model{})
		nothing        = reported(calibration.Evidence{}, status.Model{})
		pending        = reported(calibration.Evidence{}, status.Model{Pending: true})
		playbooksProof = &status.Report{Doors: counts(200, 150, 1).Doors, Choices: nothing.Choices}
		inBundle       = &bundle.Bundle{ChoiceModes: map[string]calibration.Mode{name: enforce}}
	)

	DescribeTable("decides its mode", func(in compiler.Input, lastGood *bundle.Bundle, report *status.Report, mode calibration.Mode, reason string) {
		p := promote(in, lastGood, report)
		Expect(p.Choices).To(HaveExactElements(And(HaveField("Name", name), HaveField("MaxMode", string(mode)), HaveField("Reason", reason))))
		if mode == observe {
			Expect(p.ChoiceModes()).To(BeEmpty())
		} else {
			Expect(p.ChoiceModes()).To(Equal(map[string]calibration.Mode{name: mode}))
		}
	},
		Entry("a proof promotes", shop(), nil, proof, enforce, "Proven"),
		Entry("the playbooks' proof does not", shop(), storedIn(enforce), playbooksProof, observe, "TooFewRooms"),
		Entry("maxMode limits it", shop(maxMode("suggest")), nil, proof, suggest, "Proven"),
		Entry("approved waits for the annotation", shop(promotion("approved")), nil, proof, observe, "AwaitingApproval"),
		Entry("approved promotes with the annotation", shop(promotion("approved"), approve), nil, proof, enforce, "Proven"),
		Entry("unchecked needs no proof", shop(promotion("unchecked")), nil, pending, enforce, "Unchecked"),
		Entry("a new choice is in observe", shop(), nil, pending, observe, "TooFewRooms"),
		Entry("the mode stays while counts are pending", shop(wasIn(enforce)), inBundle, pending, enforce, "Proven"),
		Entry("the mode stays while no gateway answers", shop(wasIn(enforce)), inBundle, nil, enforce, "Proven"),
		Entry("the mode falls once the counts arrive", shop(wasIn(enforce)), inBundle, nothing, observe, "TooFewRooms"),
		Entry("the mode falls with maxMode while no gateway answers", shop(wasIn(enforce), maxMode("observe")), inBundle, nil, observe, "Ceiling"),
		Entry("stored counts do not raise the mode above the status", shop(wasIn(suggest)), inBundle, nil, suggest, "NotObserved"),
		Entry("stored counts do not raise the mode above the bundle", shop(wasIn(enforce)), storedIn(enforce), nil, observe, "NotObserved"),
		Entry("a failed training demotes", shop(wasIn(enforce)), inBundle,
			reported(calibration.Evidence{}, status.Model{Pending: true, Fault: "no vectors"}), observe, "TooFewRooms"),
	)

	It("does not promote the playbooks", func() {
		Expect(promote(shop(), nil, proof).Mode).To(Equal(observe))
	})

	It("writes the same status again while no gateway answers", func() {
		in := shop(maxMode("suggest"))
		first := promote(in, nil, proof).Choices
		in.Station.Status.Guidance.Choices = first
		Expect(promote(in, inBundle, nil).Choices).To(Equal(first))
	})
})
