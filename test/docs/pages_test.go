// Package docs checks the manual against the product: its tutorial, its examples, its links and its lists of codes.
package docs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

const root = "../.."

type page struct {
	// name is the path from the repository's root.
	name     string
	headings []string
	links    []string
	blocks   []block
}

type block struct {
	language, text string
	line           int
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, name))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return string(content)
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	p, source := page{name: name}, []byte(readFile(t, name))
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	NewWithT(t).Expect(ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			p.headings = append(p.headings, string(node.Lines().Value(source)))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.FencedCodeBlock:
			line := strings.Count(string(source[:node.Lines().At(0).Start]), "\n")
			p.blocks = append(p.blocks, block{string(node.Language(source)), string(node.Lines().Value(source)), line})
		}
		return ast.WalkContinue, nil
	})).To(Succeed())
	return p
}

func manual(t *testing.T) []page {
	t.Helper()
	var pages []page
	for _, folder := range []string{".", "docs"} {
		files, err := os.ReadDir(filepath.Join(root, folder))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		for _, file := range files {
			if filepath.Ext(file.Name()) == ".md" {
				pages = append(pages, readPage(t, filepath.Join(folder, file.Name())))
			}
		}
	}
	return pages
}
