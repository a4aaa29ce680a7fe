//go:build interop && linux

package kits_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

// A scenario has a shop of its own, and shares its host with the kit's other scenarios.
type scenario func(t *testing.T, g Gomega, h *host, s *shop)

var scenarios = map[string]scenario{
	"a whole journey":                            wholeJourney,
	"two conversations side by side":             twoConversations,
	"a host with no callback":                    hostWithNoCallback,
	"only true is consent":                       onlyTrueIsConsent,
	"a callback that throws":                     callbackThatThrows,
	"words that no call has delivered":           undeliveredWords,
	"a message over the limit":                   messageOverTheLimit,
	"a token from a function":                    tokenFromAFunction,
	"a wrong token":                              wrongToken,
	"what the model reads of a result":           whatTheModelReads,
	"a lost answer":                              lostAnswer,
	"a lost answer to a confirmed submit":        lostAnswerToAConfirmedSubmit,
	"a lost answer to a failed submit":           lostAnswerToAFailedSubmit,
	"a model that repeats an unanswered call":    modelRepeatsAnUnansweredCall,
	"a run that is resumed":                      resumedRun,
	"a provider that gives every call one ID":    providerReusesIDs,
	"equal calls in parallel with different IDs": equalCallsInParallel,
}

func TestKits(t *testing.T) {
	built, resources := buildPackages(t), readFile(t, "testdata/shop.yaml")
	for _, k := range kits {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			h := startHost(t, k, k.install(t, built))
			for name, play := range scenarios {
				t.Run(name, func(t *testing.T) { play(t, NewWithT(t), h, openShop(t, resources)) })
			}
		})
	}
}
