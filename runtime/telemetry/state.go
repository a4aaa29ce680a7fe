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
	mode       = gauge("mode", "1 for the mode in force.", "mode")
	rooms      = gauge("evidence_rooms", "Rooms that have a judging decision.", "door")
	decisions  = gauge("evidence_decisions", "Judging decisions in the enforce band. Those awaiting a label are among the wrong.", "door", "verdict")
	proof      = gauge("evidence_proof_ratio", "The evidence over its threshold. From 1, the precision is proved.", "door")
	alarm      = gauge("drift_alarm", "1 while a drift alarm stands.", "door")
	modelFault = gauge("training_failing", "1 if the last training failed.")
	unknown    = gauge("unknown_calls", "Calls that may have arrived, and wait to be settled. Every replica reports the whole station's.")
	upstreamUp = gauge("upstream_up", "1 if the tool server listed its tools when last asked.", "upstream")
	unreadable = gauge("unreadable_rooms", "Stored rooms that could not be decoded. Every replica reports the whole station's.")
	capacity   = gauge("store_capacity_bytes", "The size of the store's volume, less its reserve. PostgreSQL has none.")
	available  = gauge("store_available_bytes", "How much of that capacity is left. At 0, new writes are refused.")
)

// state reads the gauges off the gateway's status, at each scrape.
type state func() (status.Report, bool)

// Watch adds the gauges of a status. report gives false while there is none.
func (t *Telemetry) Watch(report func() (status.Report, bool)) {
	t.register.MustRegister(state(report))
}

func (state) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{mode, rooms, decisions, proof, alarm, modelFault, unknown, upstreamUp, unreadable, capacity, available} {
		out <- desc
	}
}

func (s state) Collect(out chan<- prometheus.Metric) {
	report, serving := s()
	if !serving {
		return
	}
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	for _, each := range []calibration.Mode{calibration.Observe, calibration.Suggest, calibration.Enforce} {
		set(mode, oneIf(report.Mode == each), string(each))
	}
	for _, evidence := range report.Doors {
		door := string(evidence.Door)
		set(rooms, float64(evidence.Rooms), door)
		set(decisions, float64(evidence.Right), door, "right")
		set(decisions, float64(evidence.Wrong), door, "wrong")
		set(decisions, float64(evidence.Awaiting), door, "awaiting")
		set(proof, evidence.E/evidence.Threshold, door)
		set(alarm, oneIf(evidence.Alarm), door)
	}
	set(modelFault, oneIf(report.Model.Fault != ""))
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
