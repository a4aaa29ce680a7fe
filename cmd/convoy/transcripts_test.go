package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/replay/transcript"
)

// chatCalling returns a line with a conversation that calls each of the tools.
func chatCalling(tools ...string) string {
	var calls []string
	for _, tool := range tools {
		calls = append(calls, `{"function":{"name":"`+tool+`","arguments":"{}"}}`)
	}
	return `{"messages":[{"role":"assistant","tool_calls":[` + strings.Join(calls, ",") + "]}]}\n"
}

// inFolderOfTranscripts makes a new folder with these files the working directory.
func inFolderOfTranscripts(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		NewWithT(t).Expect(os.MkdirAll(filepath.Dir(name), 0o700)).To(Succeed())
		NewWithT(t).Expect(os.WriteFile(name, []byte(content), 0o600)).To(Succeed())
	}
}

func placesOfTranscripts(onRead func(int), names ...string) (places []string) {
	for conversation, err := range readTranscripts(names, strings.NewReader(chatCalling("a")), transcript.Options{}, onRead) {
		if err != nil {
			places = append(places, err.Error())
		} else {
			places = append(places, filepath.ToSlash(conversation.Place))
		}
	}
	return places
}

func TestTranscriptsAreReadFromFoldersArchivesAndStandardInput(t *testing.T) {
	g, chat := NewWithT(t), chatCalling("a")
	var compressed bytes.Buffer
	archive := gzip.NewWriter(&compressed)
	g.Expect(archive.Write([]byte(chat + chat))).To(Equal(2 * len(chat)))
	g.Expect(archive.Close()).To(Succeed())
	inFolderOfTranscripts(t, map[string]string{
		"logs/b.JSON": chat, "logs/a/c.ndjson": chat, "logs/d.jsonl.gz": compressed.String(),
		"logs/.e.json": chat, "logs/.git/f.json": chat, "logs/notes.txt": chat,
	})
	var read int64
	names := []string{"logs", "./logs/b.JSON", "logs/notes.txt"}
	g.Expect(placesOfTranscripts(func(n int) { read += int64(n) }, names...)).To(Equal([]string{
		"logs/a/c.ndjson:1", "logs/b.JSON:1", "logs/d.jsonl.gz:1", "logs/d.jsonl.gz:2", "logs/notes.txt:1",
	}))
	size, known := sizeOfTranscripts(names)
	g.Expect(known).To(BeTrue())
	g.Expect(size).To(And(Equal(read), BeEquivalentTo(3*len(chat)+compressed.Len())))

	g.Expect(placesOfTranscripts(nil, "-", "logs/a/")).To(Equal([]string{"stdin:1", "logs/a/c.ndjson:1"}))
	_, known = sizeOfTranscripts([]string{"logs", "-"})
	g.Expect(known).To(BeFalse())
}

func TestOnlyABadConversationLetsTranscriptsGoOn(t *testing.T) {
	g := NewWithT(t)
	inFolderOfTranscripts(t, map[string]string{"cut.json": "{", "plain.gz": chatCalling("a"), "other/notes.txt": ""})
	g.Expect(placesOfTranscripts(nil, "cut.json", "-")).To(Equal([]string{"cut.json:1: the JSON is cut off before its end", "stdin:1"}))
	g.Expect(placesOfTranscripts(nil, "plain.gz", "-")).To(Equal([]string{"plain.gz cannot be decompressed: gzip: invalid header"}))
	g.Expect(placesOfTranscripts(nil, "-", "other")).To(Equal([]string{"the folder other has no .json, .jsonl or .ndjson file"}))
	g.Expect(placesOfTranscripts(nil, "-", "missing.json")).To(ConsistOf(ContainSubstring("missing.json")))
}
