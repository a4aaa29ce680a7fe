package decide_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/controllers/decide"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

const observe, suggest, enforce = calibration.Observe, calibration.Suggest, calibration.Enforce

func counts(rooms, right, wrong int) *status.Report {
	return &status.Report{Doors: []calibration.Evidence{{Door: calibration.SeekGuidance, Rooms: rooms, Right: right, Wrong: wrong}}}
}

func approve(in *compiler.Input) {
	in.Station.Annotations = map[string]string{v1alpha1.ApproveAnnotation: "enforce"}
}

// statusOf sets the mode and the Calibrated condition that an earlier reconcile wrote.
func statusOf(mode calibration.Mode, calibrated metav1.ConditionStatus, reason string) edit {
	return func(in *compiler.Input) {
		in.Station.Status.Guidance.MaxMode = string(mode)
		in.Station.Status.Conditions = []metav1.Condition{{Type: calibration.Calibrated, Status: calibrated, Reason: reason}}
	}
}

func storedIn(mode calibration.Mode) *bundle.Bundle { return &bundle.Bundle{Mode: mode} }

func promote(in compiler.Input, lastGood *bundle.Bundle, report *status.Report) decide.Promotion {
	return decide.Promote(in.Station, bundle.New(in), lastGood, report)
}

var _ = Describe("Promote", func() {
	var (
		proof    = counts(200, 150, 1)
		pending  = &status.Report{Model: status.Model{Pending: true}}
		promoted = statusOf(enforce, metav1.ConditionTrue, "Proven")
	)

	DescribeTable("decides from the gateway's counts", func(in compiler.Input, report *status.Report, mode calibration.Mode, reason, calibratedReason string) {
		p := promote(in, storedIn(observe), report)
		Expect(p.ModeStatus).To(And(HaveField("Mode", mode), HaveField("Reason", reason)))
		Expect(p.Conditions).To(HaveExactElements(
			HaveField("Type", "EvidenceSufficient"), HaveField("Type", "PrecisionProven"), HaveField("Type", "Stable"),
			And(HaveField("Type", "Calibrated"), HaveField("Reason", calibratedReason), HaveField("Status", calibratedReason == "Proven"))))
	},
		Entry("a proof promotes", shop(), proof, enforce, "Proven", "Proven"),
		Entry("too few rooms do not", shop(), counts(99, 99, 0), observe, "TooFewRooms", "TooFewRooms"),
		Entry("too few decisions do not", shop(), counts(200, 10, 0), observe, "TooFewDecisions", "TooFewDecisions"),
		Entry("a low precision demotes", shop(promoted), counts(200, 100, 50), observe, "BelowTarget", "BelowTarget"),
		Entry("a drift alarm demotes", shop(promoted),
			&status.Report{Doors: []calibration.Evidence{{Door: calibration.Write, Rooms: 200, Right: 150, Alarm: true}}}, observe, "DriftAlarm", "DriftAlarm"),
		Entry("the gateway's own conclusions are ignored", shop(),
			&status.Report{Mode: enforce, Conditions: []calibration.Condition{{Type: calibration.Calibrated, Status: true}}}, observe, "TooFewRooms", "TooFewRooms"),
		Entry("a failed training demotes, although counts are pending", shop(promoted),
			&status.Report{Model: status.Model{Pending: true, Fault: "no vectors"}}, observe, "TooFewRooms", "TooFewRooms"),
		Entry("minRooms applies", shop(func(in *compiler.Input) { in.Station.Spec.Calibration.MinRooms = 201 }), proof, observe, "TooFewRooms", "TooFewRooms"),
		Entry("precision applies", shop(func(in *compiler.Input) { in.Station.Spec.Calibration.Precision = 0.99 }), proof, observe, "TooFewDecisions", "TooFewDecisions"),
		Entry("confidence applies", shop(func(in *compiler.Input) { in.Station.Spec.Calibration.Confidence = 0.9999 }), counts(200, 60, 0), observe, "TooFewDecisions", "TooFewDecisions"),
		Entry("the same counts pass at the default confidence", shop(), counts(200, 60, 0), enforce, "Proven", "Proven"),
		Entry("maxMode suggest limits the mode", shop(maxMode("suggest")), proof, suggest, "Proven", "Proven"),
		Entry("maxMode observe prevents promotion", shop(maxMode("observe")), proof, observe, "Ceiling", "Proven"),
		Entry("approved waits for the annotation", shop(promotion("approved")), proof, observe, "AwaitingApproval", "Proven"),
		Entry("approved promotes with the annotation", shop(promotion("approved"), approve), proof, enforce, "Proven", "Proven"),
		Entry("the annotation does not replace a proof", shop(promotion("approved"), approve), counts(0, 0, 0), observe, "TooFewRooms", "TooFewRooms"),
		Entry("unchecked needs no proof", shop(promotion("unchecked")), counts(0, 0, 0), enforce, "Unchecked", "TooFewRooms"),
	)

	DescribeTable("decides without fresh counts", func(in compiler.Input, lastGood *bundle.Bundle, report *status.Report, mode calibration.Mode, reason string) {
		p := promote(in, lastGood, report)
		Expect(p.ModeStatus).To(And(HaveField("Mode", mode), HaveField("Reason", reason)))
		Expect(p.Conditions).To(BeNil())
	},
		Entry("a new station is in observe", shop(), nil, nil, observe, "NotObserved"),
		Entry("an uncalibrated station keeps its reason", shop(statusOf(observe, metav1.ConditionFalse, "BelowTarget")), storedIn(observe), nil, observe, "BelowTarget"),
		Entry("an Unknown condition is not a proof", shop(statusOf(enforce, metav1.ConditionUnknown, "NotObserved")), storedIn(enforce), nil, observe, "NotObserved"),
		Entry("the mode stays while no gateway answers", shop(promoted), storedIn(enforce), nil, enforce, "Proven"),
		Entry("the mode stays while counts are pending", shop(promoted), storedIn(enforce), pending, enforce, "Proven"),
		Entry("the mode stays if the bundle is lost", shop(promoted), nil, nil, enforce, "Proven"),
		Entry("the mode falls with maxMode", shop(promoted, maxMode("observe")), storedIn(enforce), nil, observe, "Ceiling"),
		Entry("the mode falls if the approval is removed", shop(promoted, promotion("approved")), storedIn(enforce), nil, observe, "AwaitingApproval"),
		Entry("the mode does not exceed the status", shop(statusOf(suggest, metav1.ConditionTrue, "Proven")), storedIn(enforce), pending, suggest, "NotObserved"),
		Entry("the mode does not exceed the stored bundle", shop(promoted), storedIn(observe), nil, observe, "NotObserved"),
		Entry("unchecked waits for a gateway to answer", shop(promotion("unchecked")), nil, nil, observe, "NotObserved"),
		Entry("unchecked does not wait for counts", shop(promotion("unchecked")), storedIn(observe), pending, enforce, "Unchecked"),
	)

	It("takes the settings from the served bundle, and the approval from the current Station", func() {
		current, served := shop(promotion("unchecked"), approve), bundle.New(shop(promotion("approved"), maxMode("suggest")))
		Expect(decide.Promote(current.Station, served, nil, proof).ModeStatus).To(And(HaveField("Mode", suggest), HaveField("Reason", "Proven")))
	})

	It("mentions maxMode only when it limits the mode to suggest", func() {
		Expect(promote(shop(maxMode("suggest")), nil, proof).Message).To(HaveSuffix("; spec.guidance.maxMode is suggest"))
		Expect(promote(shop(), nil, proof).Message).NotTo(ContainSubstring("maxMode"))
	})

	DescribeTable("mentions a failed training only in a false Calibrated condition", func(report *status.Report, fault string, want ...any) {
		report.Model.Fault = fault
		var mentioning []string
		for _, c := range promote(shop(), nil, report).Conditions {
			if strings.HasPrefix(c.Message, "the last training failed: "+fault) {
				mentioning = append(mentioning, c.Type)
			}
		}
		Expect(mentioning).To(ConsistOf(want...))
	},
		Entry("without a proof", counts(0, 0, 0), "no vectors", "Calibrated"),
		Entry("with a proof", counts(200, 150, 1), "no vectors"),
		Entry("without a failure", counts(0, 0, 0), ""),
	)
})
