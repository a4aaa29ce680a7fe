package stdio

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

const (
	// exitTimeout is how long a process has to exit after its input is closed, and again after it is told to terminate.
	exitTimeout = 2 * time.Second
	// maxLogLine is the length at which a line of standard error is split.
	maxLogLine = 16 << 10
	// progressBacklog is how many progress notifications may wait for one call. Further ones are dropped.
	progressBacklog = 16
)

// inheritedVariables are those that a program needs in order to run. Any other may hold a credential of the gateway.
var inheritedVariables = []string{
	"HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "PROGRAMFILES",
	"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// StartError means that the program could not be run. Its message has no path or argument.
type StartError struct{ cause error }

func (e StartError) Error() string {
	switch {
	case errors.Is(e.cause, exec.ErrNotFound), errors.Is(e.cause, fs.ErrNotExist):
		return "the tool server's program was not found"
	case errors.Is(e.cause, fs.ErrPermission):
		return "the tool server's program is not executable"
	default:
		return "the tool server's program could not be started"
	}
}

// process is one running copy of the program.
type process struct {
	program        Program
	cmd            *exec.Cmd
	input          io.WriteCloser
	output, stderr *io.PipeWriter
	outputs        sync.WaitGroup
	// stop asks the process to exit, and does not wait.
	stop     context.CancelFunc
	stopping <-chan struct{}
	// ended is closed when no more answers can come. failure then says why.
	ended   chan struct{}
	failure error
	// writing holds a value while a message is being written.
	writing chan struct{}
	// calls maps the JSON of each unanswered request's id to its *pendingCall.
	calls sync.Map

	// The bridge's mutex guards the rest.
	requests  int
	used      time.Time
	hasServed bool
}

type pendingCall struct{ answer, progress chan []byte }

func startProcess(program Program) (*process, error) {
	p := &process{program: program, cmd: exec.Command(program.Command[0], program.Command[1:]...), ended: make(chan struct{}), writing: make(chan struct{}, 1)}
	p.cmd.Env = []string{}
	for _, name := range inheritedVariables {
		if value, isSet := os.LookupEnv(name); isSet {
			p.cmd.Env = append(p.cmd.Env, name+"="+value)
		}
	}
	p.cmd.Env = append(p.cmd.Env, program.Env...)
	messages, output := io.Pipe()
	logLines, stderr := io.Pipe()
	p.output, p.stderr = output, stderr
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = output, stderr, exitTimeout // A child of the process may keep the pipes open.
	useOwnGroup(p.cmd)
	var err error
	if p.input, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		program.Log(err.Error())
		return nil, StartError{err}
	}
	life, stop := context.WithCancel(context.Background())
	p.stop, p.stopping = stop, life.Done()
	p.outputs.Go(func() { p.readMessages(messages) })
	p.outputs.Go(func() { p.readLog(logLines) })
	return p, nil
}

// serve returns when the process and its children have exited. Once stop is called, it makes them exit.
func (p *process) serve() {
	exited := make(chan error, 1)
	go func() { exited <- p.cmd.Wait() }()
	select {
	case err := <-exited:
		p.program.Log(fmt.Sprintf("the process has exited by itself: %v", p.cmd.ProcessState))
		exited <- err
	case <-p.stopping:
	}
	_ = p.input.Close()
	for _, force := range []func(*os.Process){terminateGroup, killGroup} {
		select {
		case err := <-exited:
			exited <- err
		case <-time.After(exitTimeout):
		}
		force(p.cmd.Process)
	}
	<-exited
	_, _ = p.output.Close(), p.stderr.Close()
	p.outputs.Wait()
}

func (p *process) hasExited() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// readMessages passes each line of the output to the call that it is about. A line over the limit ends the session,
// because nothing says whose answer it was.
func (p *process) readMessages(output *io.PipeReader) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, p.program.MaxMessageBytes)
	for lines.Scan() {
		p.route(bytes.Clone(bytes.TrimSpace(lines.Bytes())))
	}
	if p.failure = ErrExited; errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.failure = &http.MaxBytesError{Limit: int64(p.program.MaxMessageBytes)}
	}
	close(p.ended)
	p.stop()
	_ = output.Close()
}

func (p *process) route(line []byte) {
	var message envelope
	_ = json.Unmarshal(line, &message) // Servers also print banners and logs here.
	switch {
	case len(line) == 0:
	case message.Method == "" && message.ID == nil:
		p.program.Log(string(line))
	case message.Method == "":
		if call, isPending := p.calls.LoadAndDelete(string(message.ID)); isPending {
			call.(*pendingCall).answer <- line
		}
	case message.ID != nil:
		go func() { _ = p.write(context.Background(), p.program.Reply(message.ID, message.Method)) }() // The process may be waiting for its output to be read.
	case message.Method == "notifications/progress": // The gateway uses a request's id as its progress token.
		if call, isPending := p.calls.Load(string(message.Params.ProgressToken)); isPending {
			select {
			case call.(*pendingCall).progress <- line:
			default:
			}
		}
	}
}

func (p *process) readLog(stderr io.Reader) {
	for lines := bufio.NewReaderSize(stderr, maxLogLine); ; {
		line, _, err := lines.ReadLine()
		if err != nil {
			return
		}
		if len(line) > 0 {
			p.program.Log(string(line))
		}
	}
}

// write sends one message. If ctx ends first, the rest of the line is still written, so that the next one is whole.
func (p *process) write(ctx context.Context, message []byte) error {
	select {
	case p.writing <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	written := make(chan error, 1)
	go func() {
		_, err := p.input.Write(slices.Concat(bytes.ReplaceAll(message, []byte("\n"), []byte(" ")), []byte("\n")))
		<-p.writing
		written <- err
	}()
	select {
	case err := <-written:
		if err != nil {
			return ErrExited
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// call sends a request and returns its response.
func (p *process) call(ctx context.Context, id json.RawMessage, request []byte, progress func([]byte)) ([]byte, error) {
	pending := &pendingCall{answer: make(chan []byte, 1), progress: make(chan []byte, progressBacklog)}
	p.calls.Store(string(id), pending)
	defer p.calls.Delete(string(id))
	if err := p.write(ctx, request); err != nil {
		return nil, err
	}
	for {
		select {
		case notification := <-pending.progress:
			progress(notification)
		case answer := <-pending.answer:
			for len(pending.progress) > 0 {
				progress(<-pending.progress)
			}
			return answer, nil
		case <-p.ended:
			if len(pending.answer) == 0 {
				return nil, p.failure
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
