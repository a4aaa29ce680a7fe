package station_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// BenchmarkRules stages and submits one write whose guard reads a lookup, in a new room. Each variant adds one feature
// to the first, on a small and on a large answer.
func BenchmarkRules(b *testing.B) {
	const write = `lookups: [{name: order, tool: order, args: {id: $args.id}}], kinds: [{name: pay}], submit: [{name: pay, tool: pay}], `
	const guard = `guards: [{check: "sum($lookup.order.items, .price) > 0", message: m}]`
	for _, items := range []int{3, 3000} {
		rows := make([]string, items)
		for i := range rows {
			rows[i] = fmt.Sprintf(`{"name": "item number %d", "price": 12.5, "code": "code-%08[1]d"}`, i)
		}
		order := answered(`{"items": [` + strings.Join(rows, ",") + `]}`)
		for _, variant := range [][2]string{
			{"guard", guard},
			{"values", `values: [{name: total, value: "$(sum($lookup.order.items, .price))"}], guards: [{check: $values.total > 0, message: m}],
				confirm: {by: agent, text: "Pay $($values.total)"}`},
			{"history", `guards: [{check: "sum($lookup.order.items, .price) > 0 and none($history[pay], .args.id == $args.id)", message: m}]`},
			{"redact", `redact: [{paths: [items.*.code]}], ` + guard},
		} {
			b.Run(fmt.Sprintf("%s/items=%d", variant[0], items), func(b *testing.B) {
				s := bank(b, "Skill pay: "+write+variant[1])
				s.answer = func(request toolcall.Request) toolcall.Result {
					if request.Tool == "order" {
						return order
					}
					return answered(`{}`)
				}
				b.ReportAllocs()
				for room := 0; b.Loop(); room++ {
					s.advanceClock(time.Second) // The caller's rate limit is not what is measured.
					request := protocol.Request{Room: strconv.Itoa(room), Tool: "pay", Arguments: []byte(`{"id": 1}`)}
					request.Tool, request.Arguments = plan.SubmitSelection, []byte(`{"digest": "`+s.send(request).Selection.Digest+`"}`)
					equal(b, "state", s.send(request).Submit.State, protocol.Complete)
					s.got = nil
				}
			})
		}
	}
}

// BenchmarkFullHistory makes a read whose guard searches the longest history that a room keeps.
func BenchmarkFullHistory(b *testing.B) {
	for _, entries := range []int{1, journey.MaxHistory} {
		b.Run(fmt.Sprint("entries=", entries), func(b *testing.B) {
			s := bank(b, `Skill look: invoke: {tool: look}`, `Skill check: invoke: {tool: check}, guards: [{check: "none($history[look], .response.id == 'x')", message: m}]`)
			s.answer = always(answered(`{"id": "a", "text": "` + strings.Repeat("word ", 200) + `"}`))
			for range entries {
				s.advanceClock(time.Second)
				s.call("look")
			}
			for b.Loop() {
				s.advanceClock(50 * time.Millisecond)
				equal(b, "code", code(s.call("check")), "")
				s.got = nil
			}
		})
	}
}
