package catalog

import (
	"maps"
	"slices"
	"testing"
)

func TestBothLanguagesHaveTheSameEntries(t *testing.T) {
	english, french := slices.Sorted(maps.Keys(texts["en"])), slices.Sorted(maps.Keys(texts["fr"]))
	if len(english) == 0 || !slices.Equal(english, french) {
		t.Errorf("English has %v\nFrench has %v", english, french)
	}
}

func TestBlanksTakeListsAndStayText(t *testing.T) {
	sentence := Define("RequiredTaskMissing", "Task", "Kinds").With("<b>{{.Kinds}}", AnyOf{"a", "b", "c"})
	want := "<b>{{.Kinds}} : étape requise de cette commande — ajoutez d'abord a, b ou c"
	if got := sentence.In("fr"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDefineRefusesOtherBlanks(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("a phrase with a blank left out was defined")
		}
	}()
	Define("TaskWaiting", "Task")
}
