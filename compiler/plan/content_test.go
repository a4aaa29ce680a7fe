package plan

import "testing"

func TestAPatternExposesOnlyWhatAServerWouldReadAsMatching(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"docs://*.md", "docs://a/b.md", true},
		{"docs://*.md", "docs://secret.env#.md", false},
		{"docs://*.md", "docs://secret.env?.md", false},
		{"docs://*.md", "docs://secret.env;.md", false},
		{"docs://*.md?v=*", "docs://secret.env?.md?v=1", false},
		{"docs://*.md?v=*", "docs://a.md?v=1", true},
		{"docs://a/*", "docs://a/b?page=2#top", true},
		{"docs://search*", "docs://search{?text}", true},
		{"docs://a/*", "docs://a/%2e./b", false},
		{"docs://v1..v2", "docs://v1..v2", true},
		{"*", "docs://a/../b", true},
	} {
		if got := (Exposure{patterns: []string{c.pattern}}).Includes(c.name); got != c.want {
			t.Errorf("%s includes %s: got %t", c.pattern, c.name, got)
		}
	}
}
