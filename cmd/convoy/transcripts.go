package main

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"convoy.dev/convoy/runtime/replay/transcript"
)

var transcriptExtensions = []string{".json", ".jsonl", ".ndjson"}

// readTranscripts yields the conversations of files, of folders, and of standard input for the name "-". onRead may be
// nil. It is told the size of each piece that is read from a file, before any decompression.
func readTranscripts(names []string, stdin io.Reader, options transcript.Options, onRead func(bytes int)) iter.Seq2[*transcript.Conversation, error] {
	return func(yield func(*transcript.Conversation, error) bool) {
		files, err := transcriptFiles(names)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, name := range files {
			for conversation, err := range readTranscriptFile(name, stdin, options, onRead) {
				if !yield(conversation, err) || err != nil && !isBadConversation(err) {
					return
				}
			}
		}
	}
}

func isBadConversation(err error) bool {
	return errors.As(err, new(*transcript.BadConversation))
}

func readTranscriptFile(name string, stdin io.Reader, options transcript.Options, onRead func(int)) iter.Seq2[*transcript.Conversation, error] {
	return func(yield func(*transcript.Conversation, error) bool) {
		from, shown := stdin, "stdin"
		if name != "-" {
			file, err := os.Open(name)
			if err != nil {
				yield(nil, err)
				return
			}
			defer file.Close()
			from, shown = file, name
		}
		if onRead != nil {
			from = reportingReader{from, onRead}
		}
		if strings.EqualFold(filepath.Ext(name), ".gz") {
			var err error
			if from, err = gzip.NewReader(from); err != nil {
				yield(nil, fmt.Errorf("%s cannot be decompressed: %w", name, err))
				return
			}
		}
		transcript.Read(shown, from, options)(yield)
	}
}

type reportingReader struct {
	from   io.Reader
	onRead func(bytes int)
}

func (r reportingReader) Read(into []byte) (int, error) {
	n, err := r.from.Read(into)
	r.onRead(n)
	return n, err
}

// sizeOfTranscripts returns the total that readTranscripts will report. That is not known for standard input or a pipe.
func sizeOfTranscripts(names []string) (bytes int64, known bool) {
	files, err := transcriptFiles(names)
	if err != nil || slices.Contains(files, "-") {
		return 0, false
	}
	for _, name := range files {
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return 0, false
		}
		bytes += info.Size()
	}
	return bytes, true
}

// transcriptFiles replaces each folder with its files. A file that is named twice is listed once, so that its
// conversations are not counted twice.
func transcriptFiles(names []string) (files []string, err error) {
	listed := map[string]bool{}
	for _, name := range names {
		found := []string{name}
		if name != "-" {
			if found, err = transcriptsAt(name); err != nil {
				return nil, err
			}
		}
		for _, file := range found {
			if clean := filepath.Clean(file); !listed[clean] {
				files, listed[clean] = append(files, file), true
			}
		}
	}
	return files, nil
}

func transcriptsAt(name string) (files []string, err error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return []string{name}, err
	}
	// The separator makes the walk follow a link to a folder.
	root := name + string(filepath.Separator)
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		hidden, extension := strings.HasPrefix(entry.Name(), "."), filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && slices.Contains(transcriptExtensions, extension) {
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the folder %s has no .json, .jsonl or .ndjson file", name)
	}
	return files, err
}
