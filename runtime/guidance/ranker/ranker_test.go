package ranker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/internal/similarity"
)

// The default thresholds of a station.
const suggest, enforce = 0.5, 0.85

var workshop = []similarity.Candidate{
	{Name: "puncture", Descriptions: []string{"mend a puncture"}, Examples: []string{
		"my front tyre has a puncture", "can you patch my inner tube", "i rode over glass and have a puncture", "the back tyre keeps going flat",
	}},
	{Name: "hire", Descriptions: []string{"hire a bicycle"}, Examples: []string{
		"i want to hire a bicycle for the weekend", "do you hire out tandems", "two bicycles to hire tomorrow please", "how much is a day's hire",
	}},
	{Name: "saddle", Descriptions: []string{"buy a saddle"}, Examples: []string{
		"i want to buy a leather saddle", "which saddles do you have", "i need a wider saddle", "can i buy a gel saddle here",
	}},
}

var mairie = []similarity.Candidate{
	{Name: "creche", Descriptions: []string{"inscrire un enfant à la crèche"}, Examples: []string{
		"je veux inscrire ma fille à la crèche", "reste-t-il des places en crèche", "une place en crèche pour mon bébé", "dossier d'inscription à la crèche",
	}},
	{Name: "etat-civil", Descriptions: []string{"demander un acte de décès"}, Examples: []string{
		"il me faut l'acte de décès de mon père", "copie d'un acte de décès", "comment obtenir un acte de décès", "déclarer un décès",
	}},
	{Name: "eclairage", Descriptions: []string{"signaler un réverbère éteint"}, Examples: []string{
		"le réverbère de ma rue est éteint", "l'éclairage public ne marche plus", "un réverbère clignote devant l'école", "plus d'éclairage dans l'allée",
	}},
}

func train(t testing.TB, candidates []similarity.Candidate, labelled ...Example) *Model {
	t.Helper()
	m, err := Train(t.Context(), candidates, labelled, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func scores(t testing.TB, m *Model, text string) []Score {
	t.Helper()
	all, err := m.Score(Query{Text: text}, m.Names())
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func marshal(t testing.TB, m *Model) []byte {
	t.Helper()
	data, err := m.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRanksTheWantedCandidateFirst(t *testing.T) {
	english, french := train(t, workshop), train(t, mairie)
	for _, c := range []struct {
		model      *Model
		text, want string
		least      float64
	}{
		{english, "I have a puncture in my back tyre", "puncture", enforce},
		{english, "could I hire a bicycle on Monday?", "hire", enforce},
		{english, "i have a punctrue in my tyre", "puncture", suggest},
		{english, "i want to buy a sadle", "saddle", suggest},
		{french, "Je voudrais inscrire mon fils à la crèche", "creche", enforce},
		{french, "Les réverbères sont éteints dans notre rue", "eclairage", enforce},
		{french, "j'ai besoin d'un acte de décès", "etat-civil", enforce},
		{french, "le reverbaire est etein", "eclairage", suggest},
	} {
		if best := scores(t, c.model, c.text)[0]; best.Name != c.want || best.Probability < c.least {
			t.Errorf("%q: got %v, want %s at %v or more", c.text, best, c.want, c.least)
		}
	}
}

func TestOneTypoInAKnownWordChangesNothing(t *testing.T) {
	m := train(t, workshop)
	want := scores(t, m, "a puncture")
	for _, text := range []string{"a punctrue", "a punture", "a punctture", "a punkture", "a punctur"} {
		if got := scores(t, m, text); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
	// These are not corrected: a different first letter, a short word, a listed word and a number.
	others := []string{"paddle", "tire", "class", "hire2", "wilder"}
	m = train(t, workshop, Example{"clasp", "saddle"}, Example{"wilder", ""})
	if got := m.data.space.fixTypos(slices.Clone(others)); !slices.Equal(got, others) {
		t.Errorf("got %v", got)
	}
}

func TestSynonymsCount(t *testing.T) {
	m := train(t, []similarity.Candidate{
		{Name: "buy", Descriptions: []string{"buy a kayak", "acheter un kayak"}},
		{Name: "mend", Descriptions: []string{"mend a kayak", "réparer un kayak"}},
		{Name: "hire", Descriptions: []string{"hire a kayak", "louer un kayak"}},
	})
	for text, want := range map[string]string{"purchasing kayaks": "buy", "get my kayak fixed": "mend", "kayak rentals": "hire", "dépannez mon kayak": "mend"} {
		if best := scores(t, m, text)[0]; best.Name != want {
			t.Errorf("%q: got %v", text, best)
		}
	}
}

func TestLexiconWordsAreNormalised(t *testing.T) {
	for line := range strings.Lines(synonymsText + topicsText) {
		if listed := strings.Fields(line); len(listed) < 2 || !slices.Equal(similarity.Words(line), listed) {
			t.Errorf("%q must be two words or more, in lower case with no accent", line)
		}
	}
}

func TestDownsamplingKeepsProportionsAndRareCandidates(t *testing.T) {
	var labelled []Example
	for label, count := range map[string]int{"puncture": 30_000, "": 9_950, "hire": 50} {
		for i := range count {
			labelled = append(labelled, Example{fmt.Sprint(label, " request ", i), label})
		}
	}
	counts := make([]int, len(workshop)+1)
	for _, r := range buildRows(workshop, labelled) {
		if r.origin == label {
			counts[r.class]++
		}
	}
	if want := []int{15_000, 50, 0, 4_975}; !slices.Equal(counts, want) {
		t.Errorf("got %v, want %v", counts, want)
	}
}

func TestAccentsCaseAndPunctuationChangeNothing(t *testing.T) {
	m := train(t, mairie)
	want := scores(t, m, "l'acte de décès de ma sœur")
	for _, text := range []string{"l acte de deces de ma soeur", "L’ACTE DE DÉCÈS DE MA SŒUR\u00a0!", "\ufefflʼacte de de\u0301ce\u0300s de ma sœur"} {
		if got := scores(t, m, text); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestUnrelatedTextScoresLowOnAnyStation(t *testing.T) {
	for _, candidates := range [][]similarity.Candidate{workshop, workshop[:1], workshop[2:], mairie, mairie[:1], {{Name: "goal-only", Descriptions: []string{"hire a bicycle"}}}} {
		m := train(t, candidates)
		for _, text := range []string{
			"", "?!", "\xff\xfe", "你好", "i want to see the northern lights", "can you tell me who won the regatta",
			"je veux un café bien serré", "comment dit-on merci en breton", strings.Repeat("blah ", 100_000),
		} {
			if best := scores(t, m, text)[0]; !(best.Probability >= 0 && best.Probability < suggest) {
				t.Errorf("%v on %.40q: got %v", m.Names(), text, best)
			}
		}
	}
}

func TestAStationOfOnePlaybookOpensIt(t *testing.T) {
	if best := scores(t, train(t, workshop[:1]), "my tyre has a puncture")[0]; best.Probability < enforce {
		t.Errorf("got %v", best)
	}
}

func TestTwinsBothScoreHigh(t *testing.T) {
	twin := workshop[1]
	twin.Name = "hire-for-members"
	got := scores(t, train(t, append([]similarity.Candidate{twin}, workshop...)), "i want to hire a bicycle")
	if got[1].Probability < enforce || !strings.HasPrefix(got[0].Name, "hire") || !strings.HasPrefix(got[1].Name, "hire") {
		t.Errorf("got %v", got)
	}
}

func TestAlike(t *testing.T) {
	described := func(name string, texts ...string) similarity.Candidate {
		return similarity.Candidate{Name: name, Descriptions: texts}
	}
	got := similarity.Alike([]similarity.Candidate{
		described("a", "Lock the door"), described("b", "unlock the door"), described("c", "lock my doors!"),
		described("d", "plan A"), described("e", "plan"), described("f"), described("g", ""),
		workshop[0], {Name: "h", Descriptions: []string{"other words"}, Examples: workshop[0].Examples},
	})
	if want := [][2]string{{"a", "c"}, {"puncture", "h"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestScoreRanksOnlyThoseNamed(t *testing.T) {
	m := train(t, workshop)
	got, err := m.Score(Query{Text: "hire a bicycle"}, []string{"saddle", "unknown", "saddle"})
	if err != nil || len(got) != 1 || got[0].Name != "saddle" || got[0].Probability >= suggest {
		t.Errorf("got %v and %v", got, err)
	}
	if got, err := m.Score(Query{Text: "hire a bicycle"}, nil); err != nil || len(got) != 0 {
		t.Errorf("among none: got %v and %v", got, err)
	}
}

func TestLabelsChangeScores(t *testing.T) {
	const wanted, unwanted = "a thorn went through the wheel", "i want to buy a saddle for my horse"
	before := train(t, workshop)
	after := train(t, workshop,
		Example{"a thorn went through my wheel", "puncture"}, Example{"there is a thorn in the wheel", "puncture"},
		Example{"i want to buy a saddle for a horse", ""}, Example{"a saddle for my horse", ""}, Example{"ignored", "renamed"})
	if b, a := scores(t, before, wanted)[0], scores(t, after, wanted)[0]; b.Probability >= suggest || a.Name != "puncture" || a.Probability < enforce {
		t.Errorf("a new wording: %v became %v", b, a)
	}
	if b, a := scores(t, before, unwanted)[0], scores(t, after, unwanted)[0]; b.Probability < enforce || a.Probability >= enforce {
		t.Errorf("a request for none: %v became %v", b, a)
	}
}

func TestTrainingIgnoresLabelOrderAndDuplicates(t *testing.T) {
	candidates, labelled := newCorpus(6).station(200)
	labelled = append(labelled, Example{labelled[0].Text, ""}, Example{strings.ToUpper(labelled[1].Text), labelled[1].Label})
	m := train(t, candidates, labelled...)
	if m.correction == uncorrected {
		t.Error("the station fitted no correction, so its repeatability is untested")
	}
	for seed := range uint64(3) {
		labelled = append(labelled, labelled[seed])
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(labelled), func(a, b int) { labelled[a], labelled[b] = labelled[b], labelled[a] })
		if !bytes.Equal(marshal(t, train(t, candidates, labelled...)), marshal(t, m)) {
			t.Errorf("shuffle %d gave another model", seed)
		}
	}
}

func TestTrainRefuses(t *testing.T) {
	for want, candidates := range map[string][]similarity.Candidate{"has no name": {{}}, `two candidates are named "hire"`: {workshop[1], workshop[1]}} {
		if _, err := Train(t.Context(), candidates, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Train(ctx, workshop, nil, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestCandidatesWithNoWordsScoreZero(t *testing.T) {
	if got := scores(t, train(t, nil), "hello"); len(got) != 0 {
		t.Errorf("no candidate: got %v", got)
	}
	if got := scores(t, train(t, []similarity.Candidate{{Name: "mute", Descriptions: []string{""}}}), "hello"); !slices.Equal(got, []Score{{"mute", 0}}) {
		t.Errorf("got %v", got)
	}
}

func TestASmallStationRaisesScoresOnlyWithLabelsOfNone(t *testing.T) {
	underconfident := slices.Repeat([]validationSample{{wanted: 0.5, rivals: []float64{-3}}}, 200)
	if c := fitCorrection(underconfident, maxCorrection(3, 10)); c.odds(0.5) <= uncorrected.odds(0.5) {
		t.Errorf("with labels of none: got %v", c)
	}
	if c := fitCorrection(underconfident, maxCorrection(8, 9)); c.odds(0.5) > uncorrected.odds(0.5) {
		t.Errorf("without: got %v", c)
	}
	if c := fitCorrection(underconfident, maxCorrection(16, 0)); c.Shift < 0.6 || c.Shift > math.Ln2 {
		t.Errorf("twice the playbooks: got %v", c)
	}
	overconfident := slices.Repeat([]validationSample{{wanted: 3}, {none: true, rivals: []float64{3}}}, 200)
	if odds := fitCorrection(overconfident, maxCorrection(3, 200)).odds(3); odds < 0.8 || odds > 1.25 {
		t.Errorf("a model that is right half the time got odds of %v", odds)
	}
}
