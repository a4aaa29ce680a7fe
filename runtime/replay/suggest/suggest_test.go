package suggest_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/replay/suggest"
	"convoy.dev/convoy/runtime/replay/transcript"
)

// shop returns a station whose tool server's names for the tools start with shop_. edits are pairs of old and new text.
func shop(edits ...string) string {
	text := `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: shop}, spec: {upstreams: [{name: u, mcp: {url: "http://u"}}]}}`
	const skill = "\n---\n{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: %[1]s}, spec: {station: shop, cognitive: {objective: %[1]s}, "
	for _, read := range []string{"order", "customer", "node"} {
		text += fmt.Sprintf(skill+"invoke: {tool: shop_%[1]s}}}", read)
	}
	for _, write := range []string{"refund", "notify", "restart", "close"} {
		text += fmt.Sprintf(skill+"immediate: true, kinds: [{name: %[1]s}], submit: [{name: it, tool: shop_%[1]s}]}}", write)
	}
	return strings.NewReplacer(edits...).Replace(text) + "\n---\n"
}

func compile(t testing.TB, text string) *plan.Plan {
	t.Helper()
	station, err := manifest.Parse("shop.yaml", []byte(text)).Station()
	if err != nil {
		t.Fatal(err)
	}
	return station.Plan
}

// chats has some conversations for each script. In a script, "refund:A" is a call about the room's order A, and ! marks an error.
type chats map[string]int

func (all chats) feed(sink replay.Sink) error {
	for script, count := range all {
		for n := range count {
			conversation := &transcript.Conversation{ID: fmt.Sprint(script, n)}
			for word := range strings.FieldsSeq(script) {
				call := transcript.Call{Arguments: []byte("{}"), Result: []byte(`{"content":[]}`), IsError: strings.HasSuffix(word, "!")}
				tool, order, isAbout := strings.Cut(strings.TrimSuffix(word, "!"), ":")
				if call.Tool = tool; isAbout {
					call.Arguments = fmt.Appendf(nil, `{"id": "private-%s%d"}`, order, n)
				}
				if call.IsError {
					call.Result = []byte(`{"content":[],"isError":true}`)
				}
				conversation.Calls = append(conversation.Calls, call)
			}
			sink.Transcript(conversation)
		}
	}
	return nil
}

// outline lists a playbook's tasks, with * after those that have a subject.
func outline(playbook *plan.Playbook) string {
	var tasks []string
	for _, task := range playbook.Spec.Tasks {
		tasks = append(tasks, task.Name+strings.Repeat("*", len(task.Subject)))
	}
	return strings.Join(tasks, " ")
}

func TestTheStrictestPlaybookThatFitsIsSuggested(t *testing.T) {
	for name, test := range map[string]struct {
		chats chats
		edits []string
		want  string
	}{
		"a few rooms refund another order": {
			chats: chats{"order:A refund:A": 27, "order:A refund:B": 3, "order:A": 12}, want: "order* refund*: 3 of 42",
		},
		"the tool server's own names": {chats: chats{"shop_order:A shop_refund:A": 10}, want: "order* refund*: 0 of 10"},
		"a third of the rooms refund twice": {
			chats: chats{"order:A refund:A": 20, "order:A refund:A refund:A": 10}, want: "order* refund*: 10 of 30",
		},
		"most rooms refund twice":    {chats: chats{"order:A refund:A": 10, "order:A refund:A refund:A": 20}, want: "1 dropped"},
		"the read always fails":      {chats: chats{"order:A! refund:A": 20}, want: ""},
		"several orders, read first": {chats: chats{"order:A order:B refund:A refund:B": 20}, want: "order* refund*: 0 of 20"},
		"several orders of one customer": {
			chats: chats{"customer order:A refund:A order:B refund:B": 20}, want: "order* refund*: 0 of 20",
		},
		"several orders, step by step": {
			chats: chats{"order:A order:B refund:A refund:B notify:A notify:B": 20}, want: "order* refund*: 0 of 20",
		},
		"the read comes after its write": {
			chats: chats{"order:A refund:B order:B": 20}, want: "order refund: 0 of 20",
		},
		"the first write is repeated": {chats: chats{"order:A refund:A refund:A notify:A": 20}, want: "refund* notify*: 0 of 20"},
		"the last write is repeated":  {chats: chats{"order:A refund:A notify:A notify:A": 20}, want: "order* refund*: 0 of 20"},
		"two procedures with one closing write": {
			chats: chats{"order:A refund:A close": 20, "node:A restart:A close": 10, "order:A close": 5},
			want:  "order* refund*: 0 of 35; node* restart*: 0 of 35",
		},
		"unrelated writes that some rooms mix": {
			chats: chats{"order:A refund:A": 9, "node:A restart:A": 6, "order:A refund:A node:B restart:B": 2, "node:A restart:A order:B refund:B": 2},
			want:  "order* refund*: 0 of 19; node* restart*: 0 of 19",
		},
		"a write that nothing ties to the others": {
			chats: chats{"order:A refund:A": 20, "order:A refund:A notify": 5, "notify order:A refund:A": 4}, want: "order* refund*: 0 of 29",
		},
		"staged writes": {
			chats: chats{"order:A refund:A notify:A": 18, "order:A refund:A": 2}, edits: []string{"immediate: true, ", ""},
			want: "order* refund* notify*: 2 of 20",
		},
		"rooms that the station already refuses": {
			chats: chats{"order:A refund:A": 20, "restart:A refund:A": 2}, edits: []string{"{objective: restart},", "{objective: restart}, dependsOn: [node],"},
			want: "order* refund*: 0 of 22",
		},
		"a station with a rule in audit mode": {
			chats: chats{"order:A refund:A": 20, "refund:A": 1, "restart:A refund:A": 1},
			edits: []string{"{objective: restart},", "{objective: restart}, guards: [{check: 'false', message: m, enforcement: audit}],"},
			want:  "order* refund*: 1 of 22",
		},
		"some rooms cannot be judged": {
			chats: chats{"order:A refund:A": 20, "restart:A": 4}, edits: []string{"{objective: restart},", "{objective: restart}, guards: [{check: $caller.id == 'a', message: m}],"},
			want: "order* refund*: 0 of 24, 4 not judged",
		},
		"no room can be judged": {
			chats: chats{"order:A refund:A": 20}, edits: []string{"{objective: refund},", "{objective: refund}, guards: [{check: $caller.id == 'a', message: m}],"},
			want: "order* refund*: 0 of 20, 20 not judged, no share",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := shop(test.edits...)
			result, err := suggest.From(test.chats.feed, compile(t, files), suggest.Options{Workers: 2})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, s := range result.Suggestions {
				changed := compile(t, files+s.YAML)
				text := fmt.Sprintf("%s: %d of %d", outline(changed.AuditPlan.PlaybookByName[s.Name]), s.Refused, s.Rooms)
				if s.NotJudged > 0 {
					text += fmt.Sprintf(", %d not judged", s.NotJudged)
				}
				if s.WouldRefuse == nil {
					text += ", no share"
				} else if *s.WouldRefuse != float64(s.Refused)/float64(s.Rooms) {
					t.Errorf("the share is %v", *s.WouldRefuse)
				}
				got = append(got, text)

				again := replay.New(changed, compile(t, files), replay.Options{})
				_ = test.chats.feed(again)
				if report := again.Finish(); report.Rooms != s.Rooms || report.Refused != s.Refused || report.NotJudged != s.NotJudged {
					t.Errorf("a replay of the text gives %+v", report)
				}
				if strings.Contains(s.YAML, "private") {
					t.Errorf("an argument's value is in %s", s.YAML)
				}
			}
			if result.Dropped > 0 {
				got = append(got, fmt.Sprint(result.Dropped, " dropped"))
			}
			if got := strings.Join(got, "; "); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestASourceIsReadTwiceAndItsErrorIsReturned(t *testing.T) {
	station, broken := compile(t, shop()), errors.New("broken")
	var got []error
	for failing := range 3 {
		passes := 0
		_, err := suggest.From(func(sink replay.Sink) error {
			if passes++; passes > failing {
				return broken
			}
			return chats{"order:A refund:A": 10, "node:A restart:A": 10}.feed(sink)
		}, station, suggest.Options{Workers: 2})
		got = append(got, err)
	}
	if !slices.Equal(got, []error{broken, broken, nil}) {
		t.Errorf("got %v", got)
	}
}

func TestALargeStationIsReplayedWithOneSuggestionAtATime(t *testing.T) {
	files := shop()
	for n := range compiler.MaxSkills - 7 {
		files += fmt.Sprintf("{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: s%d}, spec: {station: shop, cognitive: {objective: s}, invoke: {tool: t}}}\n---\n", n)
	}
	passes := 0
	result, err := suggest.From(func(sink replay.Sink) error {
		passes++
		return chats{"order:A refund:A": 10, "node:A restart:A": 10}.feed(sink)
	}, compile(t, files), suggest.Options{})
	if err != nil || len(result.Suggestions) != 2 || passes != 3 {
		t.Errorf("got %+v and %v in %d passes", result, err, passes)
	}
}

func BenchmarkSuggestingFromTenThousandConversations(b *testing.B) {
	station, source := compile(b, shop()), chats{"customer order:A refund:A notify:A close": 5000, "node:A restart:A close": 3000, "customer order:A": 2000}
	for b.Loop() {
		if result, err := suggest.From(source.feed, station, suggest.Options{}); err != nil || len(result.Suggestions) != 2 {
			b.Fatalf("got %+v and %v", result, err)
		}
	}
}
