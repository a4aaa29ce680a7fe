package scaffold

import (
	"slices"
	"strings"
)

var (
	readingVerbs = strings.Fields(`get list search find read lookup look fetch query describe show view retrieve count browse inspect
		calculate compute estimate preview`)
	// changingWords make a name a write wherever they are in it.
	changingWords = strings.Fields(`create update delete remove add set put patch insert upsert write save send cancel modify edit replace
		submit execute exec apply approve reject assign move rename reset clear purge drop destroy erase revoke mark pay buy publish notify
		reserve acquire consume pop increment decrement append make generate enable disable activate deactivate unlock subscribe unsubscribe
		acknowledge ack toggle kill terminate mutate dequeue enqueue renew rotate`)
	// changingVerbs are often nouns too, as in get_order, so they make a write only before the verb that reads.
	changingVerbs = strings.Fields(`order book refund return exchange transfer charge post run start stop open close lock merge push commit deploy
		upload import export sync schedule archive share flag record log track store issue place process register invite grant claim
		change confirm refresh rebuild build restart restore copy clone manage sort pin join leave block follow`)
	conjunctions = []string{"and", "or", "then"}
)

// LooksLikeRead guesses from a tool's name whether it changes nothing. When in doubt it says no, because a gateway
// may repeat a read, but never a write.
func LooksLikeRead(tool string) bool {
	words := wordsOf(tool)
	verb := slices.IndexFunc(words, isOneOf(readingVerbs))
	if verb < 0 || slices.ContainsFunc(words, isOneOf(changingWords)) {
		return false
	}
	for i, word := range words[:len(words)-1] {
		if slices.Contains(conjunctions, word) && (i < verb || !slices.Contains(readingVerbs, words[i+1])) {
			return false
		}
	}
	// What comes before the verb is usually a server's name. But a last word is as likely a noun, as in empty_list,
	// unless it could only be a verb.
	if verb > 0 && verb == len(words)-1 && !slices.Contains([]string{"get", "find", "fetch", "search", "lookup", "retrieve", "describe"}, words[verb]) {
		return false
	}
	return !slices.ContainsFunc(words[:verb], isOneOf(changingVerbs))
}

func wordsOf(tool string) []string {
	// A host puts two underscores after a server's name, which says nothing about the tool.
	if end := strings.LastIndex(strings.TrimRight(tool, "_"), "__"); end >= 0 {
		tool = tool[end:]
	}
	return strings.Split(hyphenated(tool), "-")
}

func isOneOf(words []string) func(string) bool {
	return func(word string) bool { return slices.Contains(words, word) }
}
