package store_test

import (
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

func TestTheLogYieldsEveryEntryHoweverLargeTheyAre(t *testing.T) {
	g, s := NewWithT(t), storetest.New(t)
	sizes := []int{10, 2 << 20, 10, 600 << 10, 600 << 10, 10, 2 << 20}
	for _, size := range sizes {
		g.Expect(s.Commit(t.Context(), store.Commit{Log: []*protocol.LogEntry{{Time: noon, Reason: strings.Repeat("a", size)}}})).To(Succeed())
	}
	var got []int
	for entry, err := range s.Log(t.Context(), store.LogQuery{}) {
		g.Expect(err).To(Succeed())
		got = append(got, len(entry.Reason))
	}
	g.Expect(got).To(Equal(sizes))
}

func TestAnErasedEntryKeepsOnlyWhoDidWhat(t *testing.T) {
	g, s := NewWithT(t), storetest.New(t)
	entry := &protocol.LogEntry{Time: noon, Lines: []string{"l1"}, Arguments: []byte(`"text"`), Saw: map[string]string{"$lookup.iban": "text"}, Unchecked: true}
	for _, field := range reflect.ValueOf(entry).Elem().Fields() {
		if field.Kind() == reflect.String {
			field.SetString("text")
		}
	}
	g.Expect(s.Commit(t.Context(), store.Commit{Log: []*protocol.LogEntry{entry}})).To(Succeed())
	g.Expect(s.Erase(t.Context(), entry.Caller, []byte("{}"), &protocol.LogEntry{Time: noon})).To(Succeed())
	var kept []string
	for erased, err := range s.Log(t.Context(), store.LogQuery{Caller: entry.Caller}) {
		g.Expect(err).To(Succeed())
		for field, value := range reflect.ValueOf(erased).Fields() {
			if !value.IsZero() {
				kept = append(kept, field.Name)
			}
		}
	}
	g.Expect(kept).To(ConsistOf(strings.Fields("ID Time Revision Caller Room Event Playbook Skill Tool Lines Call Key Code By Auditing Rule TraceID Unchecked")))
}
