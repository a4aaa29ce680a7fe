package ranker

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"convoy.dev/convoy/internal/similarity"
)

// A corpus generates requests of 5 to 17 words. Most are common words, distributed by Zipf's law. The rest
// identify a playbook, or a group of ten related playbooks, so that related playbooks get confused.
type corpus struct {
	playbooks  int
	vocabulary []string
	rng        *rand.Rand
	common     *rand.Zipf
}

func newCorpus(playbooks int) *corpus {
	const size = 8000
	rng := rand.New(rand.NewPCG(7, 7))
	c := &corpus{playbooks: playbooks, rng: rng, common: rand.NewZipf(rng, 1.2, 2, size-1)}
	for rank := range size {
		var word []byte
		for range 1 + rng.IntN(min(4, 1+rank/15)) {
			word = append(word, "bcdfghlmnprstv"[rng.IntN(14)], "aeiou"[rng.IntN(5)])
		}
		c.vocabulary = append(c.vocabulary, string(append(word, "nrst"[rng.IntN(4)])))
	}
	return c
}

func (c *corpus) text(playbook int) string {
	words := make([]string, 5+c.rng.IntN(13))
	for i := range words {
		rank := int(c.common.Uint64())
		switch c.rng.IntN(6) {
		case 0:
			rank = 1000 + 8*playbook + c.rng.IntN(8)
		case 1:
			rank = 500 + 12*(playbook/10) + c.rng.IntN(12)
		}
		words[i] = c.vocabulary[rank]
	}
	return strings.Join(words, " ")
}

// requests returns labelled requests, of which about one in ten is for no playbook.
func (c *corpus) requests(count int) []Example {
	all := make([]Example, count)
	for i := range all {
		playbook := c.rng.IntN(c.playbooks + 1 + c.playbooks/10)
		if all[i].Text = c.text(playbook); playbook < c.playbooks {
			all[i].Label = fmt.Sprint("playbook-", playbook)
		}
	}
	return all
}

func (c *corpus) station(labels int) ([]similarity.Candidate, []Example) {
	candidates := make([]similarity.Candidate, c.playbooks)
	for i := range candidates {
		candidates[i] = similarity.Candidate{Name: fmt.Sprint("playbook-", i), Descriptions: []string{c.text(i)}}
		for range 10 {
			candidates[i].Examples = append(candidates[i].Examples, c.text(i))
		}
	}
	return candidates, c.requests(labels)
}
