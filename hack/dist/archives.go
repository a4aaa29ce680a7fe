package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// extraFiles are added to each archive next to the binary, so that the commands in the manual work there.
var extraFiles = []string{
	"README.md", "CHANGELOG.md", "ARCHITECTURE.md", "CONTRIBUTING.md", "docs",
	"config/samples", "config/monitoring", "config/argocd", "examples/rollout", "examples/tenants", "examples/stdio-bridge", "examples/replay",
}

// archiveTime is the modification time of every entry. The zip format cannot store times before 1980.
var archiveTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

type entry struct {
	name    string
	mode    fs.FileMode
	content []byte
}

func entriesUnder(folder string, files map[string][]byte) []entry {
	var entries []entry
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entries = append(entries, entry{path.Join(folder, name), 0o644, files[name]})
	}
	return entries
}

func readExtraFiles(checkout fs.FS) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, root := range extraFiles {
		if err := fs.WalkDir(checkout, root, func(name string, found fs.DirEntry, err error) error {
			// Filter by extension, so that a database left by convoy run next to a sample is not shipped.
			if err == nil && !found.IsDir() && slices.Contains([]string{".md", ".yaml", ".json", ".jsonl", ".lua", ".png", ".svg"}, path.Ext(name)) {
				files[name], err = fs.ReadFile(checkout, name)
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (r release) writeArchives() error {
	files, err := readExtraFiles(r.checkout)
	if err != nil {
		return err
	}
	for _, platform := range r.platforms {
		program, extension, pack := "convoy", ".tar.gz", writeTarGzip
		if strings.HasPrefix(platform, "windows/") {
			program, extension, pack = "convoy.exe", ".zip", writeZip
		}
		binary, err := os.ReadFile(filepath.Join(r.dir, platform, program))
		if err != nil {
			return err
		}
		folder := "convoy-" + strings.ReplaceAll(platform, "/", "-")
		entries := append(entriesUnder(folder, files), entry{path.Join(folder, program), 0o755, binary})
		if err := writeArchive(r.releasePath(folder+extension), pack, entries); err != nil {
			return err
		}
	}
	return nil
}

func writeArchive(file string, pack func(io.Writer, []entry) error, entries []entry) error {
	var packed bytes.Buffer
	if err := pack(&packed, entries); err != nil {
		return fmt.Errorf("packing %s: %w", file, err)
	}
	return writeFile(file, packed.Bytes())
}

func writeTarGzip(out io.Writer, entries []entry) error {
	compressed := gzip.NewWriter(out)
	return errors.Join(writeTar(compressed, entries, archiveTime), compressed.Close())
}

func writeTar(out io.Writer, entries []entry, modified time.Time) error {
	files := tar.NewWriter(out)
	for _, e := range entries {
		if err := files.WriteHeader(&tar.Header{Name: e.name, Mode: int64(e.mode), Size: int64(len(e.content)), ModTime: modified}); err != nil {
			return err
		}
		if _, err := files.Write(e.content); err != nil {
			return err
		}
	}
	return files.Close()
}

func writeZip(out io.Writer, entries []entry) error {
	files := zip.NewWriter(out)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate, Modified: archiveTime}
		header.SetMode(e.mode)
		file, err := files.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := file.Write(e.content); err != nil {
			return err
		}
	}
	return files.Close()
}

// writeChecksums writes the checksums of the release's files, in the format of sha256sum --check.
func (r release) writeChecksums() error {
	files, err := os.ReadDir(r.releasePath(""))
	if err != nil {
		return err
	}
	var sums []byte
	for _, file := range files {
		content, err := os.ReadFile(r.releasePath(file.Name()))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), file.Name())
	}
	return writeFile(r.releasePath("checksums.txt"), sums)
}
