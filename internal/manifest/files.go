package manifest

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// maxFileBytes is far more than a station may hold, and stops a stream that never ends.
const maxFileBytes = 32 << 20

// stdinName stands for standard input in findings.
const stdinName = "<stdin>"

// Load reads files, folders and, for "-", stdin. Its error is one of reading: whatever is wrong
// inside a file is a refusal, which compiling the set gives.
func Load(paths []string, stdin io.Reader) (*Set, error) {
	l := &loader{set: newSet(), files: hostFiles{}}
	for _, name := range paths {
		var err error
		if name == "-" {
			err = l.read(stdinName, stdin, false)
		} else {
			err = l.load(name, false)
		}
		if err != nil {
			return nil, err
		}
	}
	return l.set, nil
}

// Stamp changes whenever a file that Load would read does, or comes or goes.
func Stamp(paths []string) string {
	var stamp strings.Builder
	l := &loader{files: hostFiles{}, stamp: &stamp}
	for _, name := range paths {
		fmt.Fprintln(&stamp, l.load(name, false))
	}
	return stamp.String()
}

// LoadFS reads one file or folder of a file system, such as an embedded one.
func LoadFS(files fs.FS, name string) (*Set, error) {
	l := &loader{set: newSet(), files: files}
	if err := l.load(name, false); err != nil {
		return nil, err
	}
	return l.set, nil
}

// Parse reads the content of one file. The name is for findings.
func Parse(name string, content []byte) *Set {
	set := newSet()
	set.addFile(name, content, false)
	return set
}

func newSet() *Set {
	return &Set{byID: map[objectID]*object{}, counts: map[objectID]int{}, secrets: map[string]Secrets{}}
}

// hostFiles opens paths as the user wrote them, which os.DirFS would refuse.
type hostFiles struct{}

func (hostFiles) Open(name string) (fs.File, error) { return os.Open(name) } //nolint:gosec // The user names the files.

// Stat does not open the file, which a pipe would not survive.
func (hostFiles) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

type loader struct {
	set   *Set
	files fs.FS
	// seen makes a file count once, however many paths and links lead to it.
	seen []fs.FileInfo
	// stamp, if set, is told of each file, and none is read.
	stamp io.Writer
}

// load reads a file or a folder. What was only found in a folder may be passed over.
func (l *loader) load(name string, found bool) error {
	info, err := fs.Stat(l.files, name)
	switch {
	case found && !IsDataFile(name) && (err != nil || !info.IsDir()):
		return nil
	case err != nil:
		return err
	case slices.ContainsFunc(l.seen, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return nil
	}
	l.seen = append(l.seen, info)
	if info.IsDir() {
		return l.loadFolder(name)
	}
	if l.stamp != nil {
		_, err := fmt.Fprintln(l.stamp, name, info.Size(), info.ModTime().UnixNano())
		return err
	}
	file, err := l.files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	l.set.Files = append(l.set.Files, name)
	return l.read(name, file, found)
}

func (l *loader) loadFolder(name string) error {
	entries, err := fs.ReadDir(l.files, name)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// Hidden entries are editors' files, .git, and the versions behind a mounted ConfigMap.
		if strings.HasPrefix(entry.Name(), ".") || !entry.IsDir() && entry.Type()&^fs.ModeSymlink != 0 {
			continue
		}
		if err := l.load(path.Join(name, entry.Name()), true); err != nil {
			return err
		}
	}
	return nil
}

// IsDataFile reports whether a file found in a folder is to be read: YAML or JSON, but no kustomization.
func IsDataFile(name string) bool {
	name = strings.ToLower(path.Base(name))
	extension := path.Ext(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension) && strings.TrimSuffix(name, extension) != "kustomization"
}

func (l *loader) read(name string, from io.Reader, found bool) error {
	content, err := io.ReadAll(io.LimitReader(from, maxFileBytes+1))
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	if len(content) > maxFileBytes {
		return fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFileBytes>>20)
	}
	l.set.addFile(name, content, found)
	return nil
}
