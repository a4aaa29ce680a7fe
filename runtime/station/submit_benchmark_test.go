package station_test

import (
	"fmt"
	"testing"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store/storetest"
)

// BenchmarkSubmit reports what each call of a submit costs, for selections of different sizes.
func BenchmarkSubmit(b *testing.B) {
	compiled, err := manifest.Parse("shop.yaml", []byte(`
{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: shop}, spec: {perCaller: {callsPerSecond: 1000000}, upstreams: [{name: tools, mcp: {url: "http://tools.invalid"}}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: pay}, spec: {station: shop, cognitive: {objective: pay}, kinds: [{name: pay}], submit: [{name: pay, tool: pay}]}}`)).Station()
	if err != nil {
		b.Fatal(err)
	}
	for _, lines := range []int{2, 20, 200} {
		b.Run(fmt.Sprint(lines, " lines"), func(b *testing.B) {
			s := station.New(station.Options{Store: storetest.New(b), Upstreams: tools{&testEnv{}}})
			s.Apply(compiled.Plan, "r1")
			call := func(tool, args string) protocol.Answer {
				answer, err := s.Call(b.Context(), protocol.Request{Caller: visitor, Room: "r", Tool: tool, Arguments: []byte(args)})
				if err != nil || answer.Refusal != nil {
					b.Fatal(err, answer.Text)
				}
				return answer
			}
			for b.Loop() {
				b.StopTimer()
				var digest string
				for n := range lines {
					digest = call("pay", fmt.Sprintf(`{"n": %d, "note": "%01000d"}`, n, n)).Selection.Digest
				}
				b.StartTimer()
				call(plan.SubmitSelection, `{"digest": "`+digest+`"}`)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*lines), "µs/call")
		})
	}
}
