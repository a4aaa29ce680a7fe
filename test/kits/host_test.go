//go:build interop && linux

package kits_test

import (
	"bufio"
	"encoding/json"
	"io"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"convoy.dev/convoy/test/rig"
)

// order asks a host to hold one conversation, with one agent run for each message.
type order struct {
	Station string `json:"station"`
	// Model is the URL of the conversation's own model, so it also identifies the order.
	Model    string   `json:"model"`
	Room     string   `json:"room"`
	Token    string   `json:"token"`
	Messages []string `json:"messages"`
	// Answers lists what the confirmation callback returns, and it throws after the last one. If it is nil, the
	// host has no callback.
	Answers []any `json:"answers,omitzero"`
	// NumberedTokens makes the token a function, which appends a dot and a new number each time.
	NumberedTokens bool `json:"numbered_tokens,omitzero"`
	// Resume runs the first message, and then its tool call again with none of the kit's objects, as after a crash.
	Resume bool `json:"resume,omitzero"`
}

type report struct {
	Model string
	// Questions lists what the person was asked.
	Questions []string
	Error     string
}

// host is one process, which holds all of a kit's conversations.
type host struct {
	kit
	input   io.Writer
	reports sync.Map
	exited  chan struct{}
}

func startHost(t *testing.T, k kit, cmd *exec.Cmd) *host {
	input, err := cmd.StdinPipe()
	rig.Must(t, err)
	output, err := cmd.StdoutPipe()
	rig.Must(t, err)
	var log strings.Builder
	cmd.Stderr = &log
	rig.Must(t, cmd.Start())
	h := &host{kit: k, input: input, exited: make(chan struct{})}
	go h.readReports(output)
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-h.exited
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("the host's log:\n%s", &log)
		}
	})
	return h
}

func (h *host) readReports(output io.Reader) {
	defer close(h.exited)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var r report
		_ = json.Unmarshal(lines.Bytes(), &r) // Any other line names no order.
		if waiting, found := h.reports.LoadAndDelete(r.Model); found {
			waiting.(chan report) <- r
		}
	}
}

func (h *host) place(t *testing.T, o order) <-chan report {
	done := make(chan report, 1)
	h.reports.Store(o.Model, done)
	_, err := io.WriteString(h.input, encode(o)+"\n")
	rig.Must(t, err)
	return done
}
