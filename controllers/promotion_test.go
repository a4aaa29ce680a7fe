package controllers_test

import (
	"fmt"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	authenticationv1 "k8s.io/api/authentication/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/test/testenv"
)

func beIn(mode string) types.GomegaMatcher { return HaveField("Status.Guidance.MaxMode", mode) }

var _ = Describe("a station's mode", func() {
	promoted := func() *gateway {
		GinkgoHelper()
		g := serving()
		g.counts(200, 150, 1)
		Eventually(current(station)).Should(beIn(station.Spec.Guidance.MaxMode))
		return g
	}

	It("rises once the evidence proves the model, with an Event and no write to the spec", func() {
		g := promoted()
		Expect(station).To(And(
			beIn("enforce"), HaveField("Generation", int64(1)),
			have("EvidenceSufficient", "True", "EnoughRooms"), have("PrecisionProven", "True", "Proven"),
			have("Stable", "True", "NoDrift"), have("Calibrated", "True", "Proven")))
		Eventually(g.mode).Should(Equal(calibration.Enforce))
		Eventually(events).Should(ContainElement(MatchRegexp(`^Normal Promoted shop: from observe to enforce: .*150 of 151 right.*200 rooms`)))
		Expect(writes.inNamespace()).NotTo(ContainElement(HaveSuffix("/stations/shop")))
	})

	It("stays in observe on too little evidence, whatever the gateway concludes, and says what is missing", func() {
		g := serving()
		g.with(func() {
			g.report.Conditions = []calibration.Condition{{Type: calibration.Calibrated, Status: true}}
			g.report.Doors = []calibration.Evidence{{Door: calibration.SeekGuidance, Rooms: 120, Right: 41, Wrong: 2, Awaiting: 2, E: 1e9, Threshold: 1}}
		})
		Eventually(current(station)).Should(have("Calibrated", "False", "AwaitingLabels", `41 of 43 right; at least \d+ more needed; 2 await a label`))
		Expect(station).To(And(beIn("observe"), beServed(), have("EvidenceSufficient", "True", "EnoughRooms")))
		Expect(stored()).To(HaveField("Mode", calibration.Observe))
	})

	It("rises no higher than spec.guidance.maxMode", func() {
		station.Spec.Guidance.MaxMode = "suggest"
		Eventually(promoted().mode).Should(Equal(calibration.Suggest))
	})

	It("falls when the evidence no longer holds, with a warning", func() {
		g := promoted()
		g.counts(200, 100, 50)
		Eventually(current(station)).Should(And(beIn("observe"), have("Calibrated", "False", "BelowTarget")))
		Eventually(g.mode).Should(Equal(calibration.Observe))
		Eventually(events).Should(ContainElement(MatchRegexp(`^Warning Demoted shop: from enforce to observe: .*100 of 150 right`)))
	})

	It("falls with spec.guidance.maxMode, and never rises, while no pod answers", func() {
		g := promoted()
		g.stop()
		Eventually(current(station)).Should(And(have("RuntimeAvailable", "False", "PodNotReady"), beIn("enforce")))

		edit(station, func() { station.Spec.Guidance.MaxMode = "observe" })
		Eventually(current(station)).Should(beIn("observe"))
		Eventually(events).Should(ContainElement(HavePrefix("Normal Demoted shop: from enforce to observe: spec.guidance.maxMode is observe")))

		edit(station, func() { station.Spec.Guidance.MaxMode = "enforce" })
		Eventually(current(station)).Should(have("Accepted", "True", "Compiled"))
		Expect(station).To(beIn("observe"))
		Expect(stored()).To(HaveField("Mode", calibration.Observe))
	})

	It("does not rise on evidence about another revision", func() {
		g := serving()
		g.with(func() { g.frozen = true })
		edit(playbook, func() { playbook.Spec.Activation.Intent = "to send a parcel back" })
		Eventually(current(playbook)).Should(have("Ready", "False", "Loading"))
		g.counts(200, 150, 1)
		g.with(func() { g.token = "" })
		Eventually(func() (asked bool) { g.with(func() { asked = g.token != "" }); return asked }).Should(BeTrue())
		Consistently(current(station)).Should(beIn("observe"))
	})

	It("stays while a restarted gateway evaluates its evidence, and falls if that fails", func() {
		g := promoted()
		g.with(func() { g.report.Doors, g.report.Model.Pending = nil, true })
		edit(playbook, func() { playbook.Spec.Goal = "the order is refunded" })
		Eventually(current(playbook)).Should(beServed())
		Expect(current(station)()).To(And(beIn("enforce"), have("Calibrated", "True", "Proven")))

		g.with(func() { g.report.Model.Fault = strings.Repeat("é", 5000) })
		Eventually(current(station)).Should(And(beIn("observe"), have("Calibrated", "False", "TooFewRooms", "training failed: é")))
		Eventually(events).Should(ContainElement(HavePrefix("Warning Demoted")))
	})

	It("also waits for the annotation under promotion: approved, and falls without it", func() {
		station.Spec.Calibration.Promotion = "approved"
		g := serving()
		g.counts(200, 150, 1)
		Eventually(current(station)).Should(have("Calibrated", "True", "Proven"))
		Expect(station).To(And(beIn("observe"), HaveField("Status.Guidance.Reason", "AwaitingApproval")))

		edit(station, func() { station.Annotations = map[string]string{v1alpha1.ApproveAnnotation: "enforce"} })
		Eventually(g.mode).Should(Equal(calibration.Enforce))
		Eventually(current(station)).Should(beIn("enforce"))
		g.stop()
		Eventually(current(station)).Should(And(have("RuntimeAvailable", "False", "PodNotReady"), beIn("enforce")))
		edit(station, func() { station.Annotations = nil })
		Eventually(stored).Should(HaveField("Mode", calibration.Observe))
	})

	It("needs no evidence under promotion: unchecked, says so, and falls when that setting is removed, even on a broken station", func() {
		station.Spec.Calibration.Promotion = "unchecked"
		g := serving()
		Eventually(current(station)).Should(And(beIn("enforce"), HaveField("Status.Guidance.Message", HavePrefix("nothing was proved"))))

		edit(playbook, func() { playbook.Spec.Tasks[0].Skill = "print" })
		Eventually(current(playbook)).Should(have("Accepted", "False", "UnknownSkill"))
		edit(station, func() { station.Spec.Calibration.Promotion = "automatic" })
		Eventually(current(station)).Should(beIn("observe"))
		Eventually(g.mode).Should(Equal(calibration.Observe))
	})

	It("is decided for each choice of method on its own evidence, apart from the playbooks", func() {
		g := serving()
		revision := station.Status.Revision
		report := func(choices ...status.Choice) { g.with(func() { g.report.Choices = choices }) }
		good := status.Choice{Name: "refund/pay", Evidence: calibration.Evidence{Rooms: 200, Right: 150, Wrong: 1}}
		bad := status.Choice{Name: "refund/ship", ModeStatus: calibration.ModeStatus{Mode: calibration.Enforce}, Evidence: calibration.Evidence{Rooms: 200, Right: 10, Wrong: 9}}
		report(good, bad, good)
		Eventually(current(station)).Should(HaveField("Status.Guidance.Choices", HaveExactElements(
			And(HaveField("MaxMode", "enforce"), HaveField("Reason", "Proven"), HaveField("Evidence", v1alpha1.DoorStatus{Door: "method:refund/pay", Rooms: 200, Right: 150, Wrong: 1})),
			And(HaveField("MaxMode", "observe"), HaveField("Reason", "BelowTarget"), HaveField("Message", ContainSubstring("the methods that it confuses"))))))
		Expect(station).To(And(beIn("observe"), have("Calibrated", "False", "TooFewRooms"), HaveField("Status.Revision", revision)))
		Eventually(stored).Should(And(HaveField("Mode", calibration.Observe), HaveField("ChoiceModes", map[string]calibration.Mode{"refund/pay": calibration.Enforce})))
		Eventually(events).Should(ContainElement(HavePrefix("Normal Promoted shop: the choice refund/pay, from observe to enforce")))

		good.Evidence.Alarm = true
		report(good)
		Eventually(stored).Should(HaveField("ChoiceModes", BeEmpty()))
		Eventually(events).Should(ContainElement(MatchRegexp(`^Warning Demoted shop: the choice refund/pay, from enforce to observe: .*too many methods`)))

		report()
		Eventually(current(station)).Should(HaveField("Status.Guidance.Choices", BeEmpty()))
	})

	DescribeTable("does not rise on an unusable answer", func(code int, body, want string) {
		g := serving()
		g.with(func() {
			g.answer = func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(code)
				_, _ = fmt.Fprint(w, body)
			}
		})
		Eventually(current(station)).Should(And(have("RuntimeAvailable", "False", "NoAnswer", want), beIn("observe")))
	},
		Entry("a redirect", http.StatusFound, "", "HTTP 302"),
		Entry("an HTML page", http.StatusOK, "<html>", "not a status"),
		Entry("a negative count", http.StatusOK, `{"doors": [{"door": "write", "rooms": 200, "right": 9, "wrong": -99}]}`, "negative count"),
		Entry("a negative count at a choice", http.StatusOK, `{"choices": [{"name": "a/b", "evidence": {"rooms": 200, "right": 9, "wrong": -99}}]}`, "negative count"),
	)

	It("is read with a token that only this station accepts", func() {
		g := serving()
		review := func(audiences ...string) authenticationv1.TokenReviewStatus {
			r := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Audiences: audiences}}
			g.with(func() { r.Spec.Token = g.token })
			given(r)
			return r.Status
		}
		Expect(review(status.Audience(ns, "shop")).User.Username).To(Equal(testenv.OperatorUser))
		Expect(review(status.Audience(ns, "depot")).Authenticated).To(BeFalse())
		Expect(review().Authenticated).To(BeFalse(), "the API server's own audience")
	})
})
