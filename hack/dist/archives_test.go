package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

func checkout() fs.FS {
	files := fstest.MapFS{"config/samples/convoy.db": {Data: []byte("rooms")}}
	for _, name := range extraFiles {
		if path.Ext(name) == "" {
			name += "/one.yaml"
		}
		files[name] = &fstest.MapFile{Data: []byte(name)}
	}
	return files
}

// untar returns the mode and the content of each entry.
func untar(g Gomega, archive string) map[string]string {
	file, err := os.Open(archive)
	g.Expect(err).NotTo(HaveOccurred())
	defer file.Close()
	plain, err := gzip.NewReader(file)
	g.Expect(err).NotTo(HaveOccurred())
	entries := map[string]string{}
	for files := tar.NewReader(plain); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		g.Expect(err).NotTo(HaveOccurred())
		text, err := io.ReadAll(files)
		g.Expect(err).NotTo(HaveOccurred())
		entries[header.Name] = fmt.Sprintf("%o %s", header.Mode, text)
	}
}

func TestReleaseHasArchivesTheChartAndTheirChecksums(t *testing.T) {
	g, r := NewWithT(t), newRelease(t, image)
	r.platforms = []string{"linux/amd64", "windows/amd64"}
	g.Expect(writeFile(filepath.Join(r.dir, "windows/amd64/convoy.exe"), []byte("MZ"))).To(Succeed())
	g.Expect(writeFile(r.releasePath("convoy-0.9.0.tgz"), nil)).To(Succeed())
	g.Expect(r.write()).To(Succeed())

	g.Expect(untar(g, r.releasePath("convoy-linux-amd64.tar.gz"))).To(And(
		HaveKeyWithValue("convoy-linux-amd64/convoy", "755 amd64"),
		HaveKeyWithValue("convoy-linux-amd64/config/samples/one.yaml", "644 config/samples/one.yaml"),
		Not(HaveKey(HaveSuffix(".db")))))
	g.Expect(untar(g, r.releasePath("convoy-1.2.3.tgz"))).To(And(
		HaveKeyWithValue("convoy/Chart.yaml", And(ContainSubstring("\nversion: 1.2.3\n"), ContainSubstring("\nappVersion: v1.2.3\n"))),
		HaveKeyWithValue("convoy/values.yaml", ContainSubstring(image))))
	windows, err := zip.OpenReader(r.releasePath("convoy-windows-amd64.zip"))
	g.Expect(err).NotTo(HaveOccurred())
	defer windows.Close()
	g.Expect(fs.ReadFile(windows, "convoy-windows-amd64/convoy.exe")).To(BeEquivalentTo("MZ"))

	var sums string
	for _, file := range []string{
		"convoy-1.2.3.tgz", "convoy-image-amd64.tar", "convoy-image-arm64.tar", "convoy-linux-amd64.tar.gz", "convoy-windows-amd64.zip", "install.yaml",
	} {
		content, err := os.ReadFile(r.releasePath(file))
		g.Expect(err).NotTo(HaveOccurred())
		sums += fmt.Sprintf("%x  %s\n", sha256.Sum256(content), file)
	}
	g.Expect(r.write()).To(Succeed())
	g.Expect(os.ReadFile(r.releasePath("checksums.txt"))).To(BeEquivalentTo(sums), "a second run produces the same bytes")
}
