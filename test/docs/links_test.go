package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// anchors returns the anchors that GitHub generates for the page's headings.
func (p page) anchors() []string {
	var anchors []string
	seen := map[string]int{}
	for _, heading := range p.headings {
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
		if seen[anchor]++; seen[anchor] > 1 {
			anchor = fmt.Sprintf("%s-%d", anchor, seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}

func TestRelativeLinksAndAnchorsExist(t *testing.T) {
	pages, anchors := manual(t), map[string][]string{}
	for _, p := range pages {
		anchors[p.name] = p.anchors()
	}
	for _, p := range pages {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			target := p.name
			file, anchor, anchored := strings.Cut(link, "#")
			if file != "" {
				target = filepath.Join(filepath.Dir(p.name), file)
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.name, link)
			} else if anchored && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s links to %s, whose anchors are %v", p.name, link, anchors[target])
			}
		}
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	readme := readPage(t, "README.md")
	for _, p := range manual(t) {
		if p.name != readme.name && !slices.Contains(readme.links, filepath.ToSlash(p.name)) {
			t.Errorf("README.md has no link to %s", p.name)
		}
	}
}
