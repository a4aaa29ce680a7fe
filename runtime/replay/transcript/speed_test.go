package transcript

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// BenchmarkRead reads 1,000 conversations of ten calls, each with an answer of about 300 bytes.
func BenchmarkRead(b *testing.B) {
	messages := []string{`{"role":"system","content":"You help the customers of a shop."}`}
	answer := strconv.Quote(`{"lines":[` + strings.Repeat(`{"sku":"A-1001","quantity":2,"price":19.99},`, 6) + `{}],"status":"open"}`)
	for i := range 10 {
		messages = append(messages, `{"role":"user","content":"Where is my order?"}`,
			fmt.Sprintf(`{"role":"assistant","content":null,"tool_calls":[{"id":"call_%d","type":"function","function":{"name":"get_order","arguments":"{\"id\":\"W%[1]d\"}"}}]}`, i),
			answers(fmt.Sprint("call_", i), answer))
	}
	text := strings.Repeat(`{"id":"c","created_at":"2026-03-01T12:00:00Z","messages":`+list(messages...)+"}\n", 1000)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		for conversation, err := range Read("f", strings.NewReader(text), Options{}) {
			if err != nil || len(conversation.Calls) != 10 {
				b.Fatal(conversation, err)
			}
		}
	}
}
