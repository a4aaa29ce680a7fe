//go:build interop && linux

// Package interop_test runs Convoy between third-party MCP hosts and servers. Run it with make test-interop.
package interop_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/examples/tools"
	"convoy.dev/convoy/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// command returns a command with its own home folder, and none of the user's settings or keys.
func command(t *testing.T, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*rig.Timeout)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "CONVOY=" + rig.Binary(t), "CONVOY_TOKEN=" + rig.CallerToken}
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var errors bytes.Buffer
	cmd.Stderr = &errors
	printed, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, printed, &errors)
	}
	return string(printed)
}

// bridge serves one of the reference servers over HTTP, with answers in the format json or sse.
func bridge(t *testing.T, format, server, folder string) (url string) {
	cmd := command(t, "node", "bridge.ts", format, "node_modules/@modelcontextprotocol/server-"+server+"/dist/index.js")
	if cmd.Env = append(cmd.Env, "MEMORY_FILE_PATH="+filepath.Join(folder, "memory.jsonl")); server == "filesystem" {
		cmd.Args = append(cmd.Args, folder)
	}
	return listen(t, cmd)
}

// listen starts a server that prints its URL, and exits when its input is closed.
func listen(t *testing.T, cmd *exec.Cmd) (url string) {
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	rig.Must(t, err)
	out, err := cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	t.Cleanup(func() { _ = in.Close(); _ = cmd.Wait() })
	url, err = bufio.NewReader(out).ReadString('\n')
	rig.Must(t, err)
	return strings.TrimSpace(url)
}

func scaffold(t *testing.T, from string) (resources string) {
	return output(t, command(t, rig.Binary(t), "init", "--from", from, "--name", "fronted", "--timeout", rig.Timeout.String()))
}

func serve(t *testing.T, resources string, upstreams map[string]string) (url string) {
	return "http://" + rig.Run(t, rig.Config{Resources: resources, Store: filepath.Join(t.TempDir(), "store.db"), Upstreams: upstreams}).Addr + "/mcp"
}

// sample is one of config/samples, with its tool server.
type sample struct {
	resources, toolsURL string
	mutex               sync.Mutex
	writes              []string
}

func openSample(t *testing.T, name string) *sample {
	s := &sample{}
	files, err := filepath.Glob("../../config/samples/" + name + "/*.yaml")
	rig.Must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		rig.Must(t, err)
		if filepath.Base(file) != "kustomization.yaml" {
			s.resources += "---\n" + string(text)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Must(t, err)
	s.toolsURL = "http://" + listener.Addr().String() + "/" + name
	go func() {
		_ = tools.Serve(t.Context(), listener, func(write tools.Write) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.writes = append(s.writes, write.Tool)
		})
	}()
	return s
}

func (s *sample) written() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return strings.Join(s.writes, " ")
}

type withHeader http.Header

func (h withHeader) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, values := range h {
		r.Header[name] = values
	}
	return http.DefaultTransport.RoundTrip(r)
}

// dial connects with no capabilities, as the gateway does to a tool server.
func dial(t *testing.T, url string, rooms ...string) *mcp.ClientSession {
	client := &http.Client{Transport: withHeader{"Authorization": {"Bearer " + rig.CallerToken}, "Convoy-Room": rooms}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "interop", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}}).
		Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client, DisableStandaloneSSE: true}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	rig.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func listTools(t *testing.T, session *mcp.ClientSession) map[string]*mcp.Tool {
	listed := map[string]*mcp.Tool{}
	for tool, err := range session.Tools(t.Context(), nil) {
		rig.Must(t, err)
		listed[tool.Name] = tool
	}
	return listed
}

// call calls a tool. line is the tool's name, optionally followed by a space and its arguments.
func call(t *testing.T, session *mcp.ClientSession, line string) *mcp.CallToolResult {
	t.Helper()
	name, args, given := strings.Cut(line, " ")
	if !given {
		args = "{}"
	}
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return result
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
