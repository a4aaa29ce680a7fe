//go:build linux

package docs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/test/need"
	"convoy.dev/convoy/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// TestTutorial follows the tutorial as a reader would. It types each sh block into one shell, saves each yaml block
// to the file that its first line names, and waits for the terminal to show each text block.
func TestTutorial(t *testing.T) {
	for _, program := range []string{"bash", "curl", "jq"} {
		need.Program(t, "", program)
	}
	terminal, addresses := openTerminal(t), freeAddresses(t, "127.0.0.1:9000", "127.0.0.1:8080", "127.0.0.1:8081")
	for _, b := range readPage(t, "docs/tutorial.md").blocks {
		var err error
		switch text := addresses.Replace(b.text); b.language {
		case "sh":
			err = terminal.enter(text)
		case "yaml":
			err = save(terminal.folder, text)
		case "text":
			err = terminal.expect(text)
		default:
			err = fmt.Errorf("the tutorial test cannot run a block in the language %q", b.language)
		}
		if err != nil {
			t.Fatalf("docs/tutorial.md:%d: %v\nThe terminal shows:\n%s", b.line, err, terminal.unread())
		}
	}
}

func TestTheREADMEShowsWhatItsReplayPrints(t *testing.T) {
	g, blocks := NewWithT(t), readPage(t, "README.md").blocks
	g.Expect(readFile(t, "examples/replay/helpdesk.yaml")).To(HavePrefix(blocks[0].text))
	typed, shown, _ := strings.Cut(strings.TrimPrefix(blocks[1].text, "$ convoy "), "\n")
	binary, err := filepath.Abs(rig.Binary(t))
	g.Expect(err).To(Succeed())
	command := exec.Command(binary, strings.Fields(typed)...)
	command.Dir = root
	g.Expect(command.CombinedOutput()).To(BeEquivalentTo(shown))
}

func freeAddresses(t *testing.T, written ...string) *strings.Replacer {
	var pairs []string
	for _, address := range written {
		pairs = append(pairs, address, rig.Address(t))
	}
	return strings.NewReplacer(pairs...)
}

type terminal struct {
	folder, screen string
	keyboard       *os.File
	// statuses is the path of a file to which the shell appends a line when a block ends or a command fails.
	statuses string
	entered  int
	read     int
}

func openTerminal(t *testing.T) *terminal {
	own := t.TempDir()
	term := &terminal{folder: t.TempDir(), screen: filepath.Join(own, "screen"), statuses: filepath.Join(own, "statuses")}
	binary, err := filepath.Abs(rig.Binary(t))
	rig.Must(t, err)
	rig.Must(t, os.Symlink(binary, filepath.Join(own, "convoy")))
	screen, err := os.OpenFile(term.screen, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	rig.Must(t, err)
	defer screen.Close()
	input, keyboard, err := os.Pipe()
	rig.Must(t, err)
	defer input.Close()

	shell := exec.Command("bash", "-o", "pipefail")
	shell.Dir, shell.Stdin, shell.Stdout, shell.Stderr = term.folder, input, screen, screen
	shell.Env = []string{"PATH=" + own + ":" + os.Getenv("PATH"), "HOME=" + own}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	rig.Must(t, shell.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
		_ = shell.Wait()
		_ = keyboard.Close()
	})
	term.keyboard = keyboard
	_, err = fmt.Fprintf(keyboard, "trap 'echo failed >>%q' ERR\n", term.statuses)
	rig.Must(t, err)
	return term
}

func (t *terminal) enter(commands string) error {
	t.entered++
	if _, err := fmt.Fprintf(t.keyboard, "%secho ended >>%q\n", commands, t.statuses); err != nil {
		return err
	}
	var statuses []byte
	err := rig.Await("the commands to end", func() bool {
		statuses, _ = os.ReadFile(t.statuses)
		return strings.Count(string(statuses), "ended") == t.entered
	})
	if strings.Contains(string(statuses), "failed") {
		return fmt.Errorf("a command failed:\n%s", commands)
	}
	return err
}

func (t *terminal) unread() string {
	screen, _ := os.ReadFile(t.screen)
	return string(screen[t.read:])
}

// expect waits until the terminal shows exactly this output. Only the servers' log lines may be omitted or reordered.
func (t *terminal) expect(shown string) error {
	var logged, printed []string
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
		if strings.HasPrefix(line, "time=") {
			logged = append(logged, pattern)
		} else {
			printed = append(printed, pattern)
		}
	}
	whole := regexp.MustCompile("^" + strings.Join(printed, "") + "$")
	return rig.Await("this output:\n"+shown, func() bool {
		got := t.unread()
		if !whole.MatchString(logLine.ReplaceAllString(got, "")) ||
			slices.ContainsFunc(logged, func(pattern string) bool { return !regexp.MustCompile(pattern).MatchString(got) }) {
			return false
		}
		t.read += len(got)
		return true
	})
}

var logLine = regexp.MustCompile(`(?m)^time=.*\n`)

// save writes a document to its file. It replaces the document with the same kind and name, or else appends it.
func save(folder, block string) error {
	comment, document, _ := strings.Cut(block, "\n")
	file, document := filepath.Join(folder, strings.TrimPrefix(comment, "# ")), strings.TrimPrefix(document, "---\n")
	var documents []string
	if before, err := os.ReadFile(file); err == nil {
		documents = strings.Split(string(before), "---\n")
	}
	if i := slices.IndexFunc(documents, func(other string) bool { return identify(other) == identify(document) }); i >= 0 {
		documents[i] = document
	} else {
		documents = append(documents, document)
	}
	// Replace the file atomically, so that the gateway reloads only once.
	if err := os.WriteFile(file+"~", []byte(strings.Join(documents, "---\n")), 0o600); err != nil {
		return err
	}
	return os.Rename(file+"~", file)
}

func identify(document string) (id struct {
	Kind     string
	Metadata struct{ Name string }
}) {
	_ = yaml.Unmarshal([]byte(document), &id) // TestYAMLExamplesAreValid reports bad YAML.
	return id
}
