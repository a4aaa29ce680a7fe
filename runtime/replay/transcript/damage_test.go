package transcript

import (
	"encoding/json"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func damagedSamples(count int) (samples []string) {
	random, names := rand.New(rand.NewPCG(1, 2)), slices.Sorted(maps.Keys(forms))
	pieces := []string{"", "{", "}", "[", "]", ",", ":", `"`, `\`, "null", "7", "\xff", "[]", "{}"}
	for range count {
		text := strings.ReplaceAll(forms[names[random.IntN(len(names))]].text, "\n", "")
		at := 1 + random.IntN(len(text)-1)
		end := min(len(text), at+random.IntN([]int{2, 20, 2000}[random.IntN(3)]))
		samples = append(samples, text[:at]+pieces[random.IntN(len(pieces))]+text[end:])
	}
	return samples
}

func TestADamagedLineLosesNoOther(t *testing.T) {
	for _, damaged := range damagedSamples(5000) {
		for _, sound := range []func(string) string{chat, bare} {
			got := outline(strings.NewReader(damaged+"\n"+sound("a")+"\n"+sound("b")), Options{})
			if !slices.Contains(got, "f:2 a") || !slices.Contains(got, "f:3 b") {
				t.Fatalf("after %s\ngot %q", damaged, got)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range damagedSamples(200) {
		f.Add("[\n" + text + ",\n" + text + "]")
	}
	f.Fuzz(func(t *testing.T, text string) {
		places := map[string]bool{}
		for conversation, err := range Read("f", strings.NewReader(text), Options{Definitions: true}) {
			if bad, ok := errors.AsType[*BadConversation](err); ok {
				conversation = &Conversation{Place: bad.Place}
			} else if err != nil {
				t.Fatal(err)
			}
			if places[conversation.Place] {
				t.Fatalf("%s is the place of two conversations", conversation.Place)
			}
			places[conversation.Place] = true
			for _, call := range conversation.Calls {
				if call.Tool == "" || len(call.Arguments) == 0 || call.Result != nil && !json.Valid(call.Result) {
					t.Fatalf("got %s", sketch(call))
				}
			}
		}
	})
}
