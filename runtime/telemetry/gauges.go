package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	mode            = gauge("mode", "1 for the current guidance mode, and 0 for the others.", "mode")
	choiceMode      = gauge("choice_mode", "1 for the current mode of a task under choose: clm, and 0 for the others.", "choice", "mode")
	rooms           = gauge("evidence_rooms", "Rooms with a decision that counts as evidence, by door (a way in which a playbook is opened, or a choice of method).", "door")
	decisions       = gauge("evidence_decisions", "Decisions in the enforce band that count as evidence. Decisions that await a label are also counted as wrong.", "door", "verdict")
	proof           = gauge("evidence_proof_ratio", "The evidence divided by its threshold. At 1 or more, the target precision is proved.", "door")
	alarm           = gauge("drift_alarm", "1 while a drift alarm is active.", "door")
	trainingFailing = gauge("training_failing", "1 if the last training failed.")
	unknown         = gauge("unknown_calls", "Calls with an unknown outcome, and undos that have stopped, that wait to be settled. Every replica reports the total for the station.")
	upstreamUp      = gauge("upstream_up", "1 if the tool server listed its tools when last asked.", "upstream")
	unreadable      = gauge("unreadable_rooms", "Stored rooms that could not be decoded. Every replica reports the total for the station.")
	capacity        = gauge("store_capacity_bytes", "Size of the store's volume minus its reserve. Not reported for PostgreSQL.")
	available       = gauge("store_available_bytes", "Unused capacity of the store's volume. At 0, new writes are refused.")
)

// statusCollector computes the gauges from the gateway's status at each scrape.
type statusCollector func() (status.Report, bool)

// Watch registers the gauges that are computed from the gateway's status. report returns false while there is no
// status yet.
func (t *Telemetry) Watch(report func() (status.Report, bool)) {
	t.register.MustRegister(statusCollector(report))
}

// WatchRecording registers the count of the events that could not be recorded.
func (t *Telemetry) WatchRecording(dropped func() int64) {
	t.register.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{
		Name: "events_unrecorded_total", Help: "Calls and other events that audit.record could not store. The calls were still served.",
	}, func() float64 { return float64(dropped()) }))
}

func (statusCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{mode, choiceMode, rooms, decisions, proof, alarm, trainingFailing, unknown, upstreamUp, unreadable, capacity, available} {
		out <- desc
	}
}

func (s statusCollector) Collect(out chan<- prometheus.Metric) {
	report, serving := s()
	if !serving {
		return
	}
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for _, each := range []calibration.Mode{calibration.Observe, calibration.Suggest, calibration.Enforce} {
		set(mode, oneIf(report.Mode == each), string(each))
		for _, choice := range report.Choices {
			set(choiceMode, oneIf(choice.Mode == each), choice.Name, string(each))
		}
	}
	for _, evidence := range report.AllDoors() {
		door := string(evidence.Door)
		set(rooms, float64(evidence.Rooms), door)
		set(decisions, float64(evidence.Right), door, "right")
		set(decisions, float64(evidence.Wrong), door, "wrong")
		set(decisions, float64(evidence.Awaiting), door, "awaiting")
		set(proof, evidence.E/evidence.Threshold, door)
		set(alarm, oneIf(evidence.Alarm), door)
	}
	set(trainingFailing, oneIf(report.Model.Fault != ""))
	set(unknown, float64(report.UnknownCalls))
	set(unreadable, float64(report.UnreadableRooms))
	if volume := report.Volume; volume != nil {
		set(capacity, float64(volume.CapacityBytes))
		set(available, float64(volume.AvailableBytes))
	}
	for _, server := range report.Upstreams {
		set(upstreamUp, oneIf(server.Reachable), server.Name)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
