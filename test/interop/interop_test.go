//go:build interop && linux

// Package interop_test runs Convoy between third-party MCP hosts and servers. Run it with make test-interop.
package interop_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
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

// start starts a server that exits when its input is closed, and returns its output.
func start(t *testing.T, cmd *exec.Cmd) io.Reader {
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	rig.Must(t, err)
	out, err := cmd.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, cmd.Start())
	t.Cleanup(func() { _ = in.Close(); _ = cmd.Wait() })
	return out
}

// listen starts a server that prints its URL.
func listen(t *testing.T, cmd *exec.Cmd) (url string) {
	url, err := bufio.NewReader(start(t, cmd)).ReadString('\n')
	rig.Must(t, err)
	return strings.TrimSpace(url)
}

func awaitHTTP(t *testing.T, url, status string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	rig.Must(t, err)
	rig.Must(t, rig.Await(status+" from "+url, func() bool {
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.Status == status
	}))
}

// allContent makes convoy init pass on every resource and prompt.
var allContent = []string{"--resource", "*", "--prompt", "*"}

func scaffold(t *testing.T, from string, flags ...string) (resources string) {
	return output(t, initCommand(t, append([]string{"--from", from}, flags...)...))
}

func scaffoldStdio(t *testing.T, server []string, flags ...string) (resources string) {
	return output(t, initCommand(t, append([]string{"--command", strings.Join(server, " ")}, flags...)...))
}

func initCommand(t *testing.T, flags ...string) *exec.Cmd {
	return command(t, rig.Binary(t), append([]string{"init", "--name", "fronted", "--timeout", rig.Timeout.String()}, flags...)...)
}

// edit replaces the first occurrence of a text that the resources must have.
func edit(t *testing.T, resources, old, replacement string) string {
	t.Helper()
	if !strings.Contains(resources, old) {
		t.Fatalf("%q is not in:\n%s", old, resources)
	}
	return strings.Replace(resources, old, replacement, 1)
}

func serve(t *testing.T, resources string, upstreams map[string]string) (url string) {
	_, url = serveReplica(t, resources, upstreams)
	return url
}

func serveReplica(t *testing.T, resources string, upstreams map[string]string) (_ *rig.Replica, url string) {
	replica := rig.Run(t, rig.Config{Resources: resources, Store: filepath.Join(t.TempDir(), "store.db"), Upstreams: upstreams})
	// A replica that is killed does not wait for its stdio servers.
	t.Cleanup(func() { replica.Signal(syscall.SIGTERM); _ = replica.Wait() })
	return replica, "http://" + replica.Addr + "/mcp"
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

// The last protocol that has sessions, and the first that has none.
const sessionProtocol, statelessProtocol = "2025-11-25", "2026-07-28"

func dial(t *testing.T, url string, rooms ...string) *mcp.ClientSession {
	return connect(t, sessionProtocol, overHTTP(url, rooms...)).ClientSession
}

func overHTTP(url string, rooms ...string) mcp.Transport {
	return withToken(rig.CallerToken, url, rooms...)
}

func withToken(token, url string, rooms ...string) mcp.Transport {
	client := &http.Client{Transport: withHeader{"Authorization": {"Bearer " + token}, "Convoy-Room": rooms}}
	return &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client, DisableStandaloneSSE: true}
}

func overStdio(t *testing.T, server []string) mcp.Transport {
	return &mcp.CommandTransport{Command: command(t, server[0], server[1:]...)}
}

// host is a client that keeps the progress that it is told.
type host struct {
	*mcp.ClientSession
	progress chan *mcp.ProgressNotificationParams
}

// connect connects with no capabilities, as the gateway does to a tool server.
func connect(t *testing.T, protocol string, transport mcp.Transport) host {
	t.Helper()
	progress := make(chan *mcp.ProgressNotificationParams, 100)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "interop", Version: "1"}, &mcp.ClientOptions{
		Capabilities:                &mcp.ClientCapabilities{},
		ProgressNotificationHandler: func(_ context.Context, told *mcp.ProgressNotificationClientRequest) { progress <- told.Params },
	}).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	rig.Must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != protocol {
		t.Fatalf("the server speaks %s, and not %s", got, protocol)
	}
	return host{session, progress}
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
	result, err := session.CallTool(t.Context(), parseCall(line))
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return result
}

func parseCall(line string) *mcp.CallToolParams {
	name, args, given := strings.Cut(line, " ")
	if !given {
		args = "{}"
	}
	return &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)}
}

// step is a call in a room, and a text that its encoded result must contain.
type step struct{ room, call, want string }

// playInRooms makes each call over a new connection, so that only the room can tie it to the earlier ones.
func playInRooms(t *testing.T, protocol, url string, steps []step) {
	t.Helper()
	for _, step := range steps {
		if got := encode(call(t, connect(t, protocol, overHTTP(url, step.room)).ClientSession, step.call)); !strings.Contains(got, step.want) {
			t.Errorf("%s in room %s: got %s, want %s", step.call, step.room, got, step.want)
		}
	}
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
