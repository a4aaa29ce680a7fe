//go:build unix

package upstream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/runtime/upstream"
)

// TestMain lets the test binary act as a stdio server.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE_STDIO") == "" {
		os.Exit(m.Run())
	}
	fmt.Println("A banner, which is not JSON.")
	server := mcp.NewServer(&mcp.Implementation{Name: "child", Version: "1"}, nil)
	for name, answer := range map[string]func(context.Context, *mcp.CallToolRequest) any{
		"pid":   func(context.Context, *mcp.CallToolRequest) any { return strconv.Itoa(os.Getpid()) },
		"env":   func(context.Context, *mcp.CallToolRequest) any { return strings.Join(os.Environ(), " ") },
		"crash": func(context.Context, *mcp.CallToolRequest) any { os.Exit(1); return nil },
		"huge":  func(context.Context, *mcp.CallToolRequest) any { return strings.Repeat("x", 4<<20) },
		"spawn": func(context.Context, *mcp.CallToolRequest) any {
			child := exec.Command("sleep", "60")
			child.Stderr = os.Stderr
			_ = child.Start()
			return strconv.Itoa(child.Process.Pid)
		},
		"report": func(ctx context.Context, call *mcp.CallToolRequest) any {
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Progress: 1})
			return fmt.Sprint(call.Session.Ping(ctx, nil))
		},
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: anyObject}, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{StructuredContent: answer(ctx, call)}, nil
		})
	}
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func stdioSpec(maxProcesses int32, command ...string) v1alpha1.Upstream {
	spec := named("shop", "")
	spec.MCP.Stdio = &v1alpha1.StdioServer{Command: command, MaxProcesses: maxProcesses, Env: []v1alpha1.EnvVar{
		{Name: "SERVE_STDIO", Value: "1"}, {Name: "API_KEY", SecretKeyRef: &v1alpha1.SecretKeyRef{Name: "shop", Key: "key"}},
	}}
	return spec
}

func stdioPool(t *testing.T, spec v1alpha1.Upstream) *upstream.Pool {
	return newReplica(t, upstream.Options{Store: storetest.New(t), RunsProcesses: true}, spec)
}

func in(room string, request toolcall.Request) toolcall.Request {
	request.Owner.Room = room
	return request
}

// isRunning does not count a process that has exited and waits for its new parent to notice.
func isRunning(pid any) bool {
	number, _ := strconv.Atoi(pid.(string))
	state, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", number))
	return syscall.Kill(number, 0) == nil && !strings.Contains(string(state), ") Z ")
}

func TestEachRoomHasAProcessThatEndsWithIt(t *testing.T) {
	t.Setenv("CONVOY_ADMIN_TOKEN", "not-for-children")
	g, pool := NewWithT(t), stdioPool(t, stdioSpec(8, os.Args[0]))
	call := func(room, tool string) any { return pool.Call(t.Context(), in(room, write(tool))).Response() }
	a, b, grandchild := call("a", "pid"), call("b", "pid"), call("b", "spawn")
	g.Expect(call("a", "pid")).To(And(Equal(a), Not(Equal(b))))
	g.Expect(call("a", "env")).To(And(ContainSubstring("API_KEY="+apiKey), ContainSubstring("PATH="), Not(ContainSubstring("CONVOY_"))))

	reported, request := false, in("a", read("report"))
	request.Progress, request.Args = func(protocol.Progress) { reported = true }, json.RawMessage("{\n}")
	g.Expect(pool.Call(t.Context(), request).Response()).To(Equal("<nil>"), "the error of the server's ping")
	g.Expect(reported).To(BeTrue())

	g.Expect(pool.EndSessions(t.Context(), toolcall.Owner{Caller: lunch.Caller, Room: "a"})).To(Succeed())
	eventually(t, "the room's process has exited", func() bool { return !isRunning(a) })
	g.Expect(isRunning(b)).To(BeTrue())
	pool.Close()
	g.Expect(isRunning(b)).To(BeFalse())
	eventually(t, "the process's own child has exited", func() bool { return !isRunning(grandchild) })
}

func TestTheLongestIdleProcessIsStoppedAsALostSession(t *testing.T) {
	t.Parallel()
	g, pool := NewWithT(t), stdioPool(t, stdioSpec(2, os.Args[0]))
	call := func(room string) toolcall.Result { return pool.Call(t.Context(), in(room, write("pid"))) }
	a, b := call("a").Response(), call("b").Response()
	g.Expect(call("a").Response()).To(Equal(a))
	expect(t, call("c"), toolcall.Answered, "")
	eventually(t, "b's process has exited", func() bool { return !isRunning(b) })
	g.Expect(call("a").Response()).To(Equal(a))
	expect(t, call("b"), toolcall.Refused, "no longer has its session")

	var calls sync.WaitGroup
	for i := range 6 { // No process is replaced before the call that it was started for.
		calls.Go(func() { expect(t, call(fmt.Sprint("new", i)), toolcall.Answered, "") })
	}
	calls.Wait()
}

func TestAProcessThatFailsInACallLeavesItUnknownAndIsReplaced(t *testing.T) {
	t.Parallel()
	pool := stdioPool(t, stdioSpec(8, os.Args[0]))
	for tool, reason := range map[string]string{"crash": "exited before it answered", "huge": "limit of 4 MiB"} {
		expect(t, pool.Call(t.Context(), write(tool)), toolcall.Unknown, reason)
		got := pool.Call(t.Context(), read("pid"))
		if expect(t, got, toolcall.Answered, ""); !got.SessionLost {
			t.Errorf("after %s, the agent is not told that the state is gone", tool)
		}
	}
}

func TestAProgramThatDoesNotServeGetsNoCall(t *testing.T) {
	t.Parallel()
	for reason, command := range map[string][]string{
		"was not found": {"no-such-program"}, "not executable": {"./stdio_test.go"}, "exited before it answered": {"false"}, "did not answer in time": {"sleep", "60"},
	} {
		spec := stdioSpec(8, command...)
		if command[0] == "sleep" {
			spec.Timeout.Duration = time.Second
		}
		expect(t, stdioPool(t, spec).Call(t.Context(), write("pid")), toolcall.Unreached, reason)
	}
	expect(t, newPool(t, stdioSpec(8, os.Args[0])).Call(t.Context(), write("pid")), toolcall.Unreached, "only under convoy run")
}

func TestAProcessIsReplacedWhenItsCredentialIs(t *testing.T) {
	t.Parallel()
	g, spec := NewWithT(t), stdioSpec(8, os.Args[0])
	pool := stdioPool(t, spec)
	old := pool.Call(t.Context(), read("pid")).Response()
	g.Expect(pool.Apply([]v1alpha1.Upstream{spec}, secret("\ufeffthe-second-key\r\n"))).To(Succeed())
	g.Expect(pool.Call(t.Context(), read("env"))).To(And(HaveField("SessionLost", true), HaveField("Response()", HaveSuffix(" API_KEY=the-second-key"))))
	eventually(t, "the old process has exited", func() bool { return !isRunning(old) })
}
