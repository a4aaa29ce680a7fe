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

// maxFileBytes is far larger than any valid station. It protects against an endless stream.
const maxFileBytes = 32 << 20

// stdinName is the file name of standard input in findings.
const stdinName = "<stdin>"

// Load reads files and folders. The path "-" means stdin. It returns only I/O errors: problems inside a file are
// reported as refusals when the set is compiled.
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

// Fingerprint returns a string that changes whenever a file that Load would read is modified, added or removed.
func Fingerprint(paths []string) string {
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

// Parse reads the content of one file. The name appears in findings.
func Parse(name string, content []byte) *Set {
	set := newSet()
	set.addFile(name, content, false)
	return set
}

func newSet() *Set {
	return &Set{byID: map[objectID]*object{}, counts: map[objectID]int{}, secrets: map[string]Secrets{}, configMaps: map[string]ConfigMaps{}}
}

// hostFiles opens paths as the user wrote them. os.DirFS would reject some of those paths.
type hostFiles struct{}

func (hostFiles) Open(name string) (fs.File, error) { return os.Open(name) } //nolint:gosec // The user names the files.

// Stat avoids opening the file, because opening and closing a pipe would break it.
func (hostFiles) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

type loader struct {
	set   *Set
	files fs.FS
	// seen ensures that a file is read once, even if several paths or links lead to it.
	seen []fs.FileInfo
	// If stamp is set, the loader writes each file's name, size and time to it instead of reading the file.
	stamp io.Writer
}

// load reads a file or a folder. discovered is true for an entry of a folder, which is skipped unless it is a data
// file or another folder.
func (l *loader) load(name string, discovered bool) error {
	info, err := fs.Stat(l.files, name)
	switch {
	case discovered && !IsDataFile(name) && (err != nil || !info.IsDir()):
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
	return l.read(name, file, discovered)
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

// IsDataFile reports whether a file found in a folder should be read: it is YAML or JSON, and not a kustomization.
func IsDataFile(name string) bool {
	name = strings.ToLower(path.Base(name))
	extension := path.Ext(name)
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension) && strings.TrimSuffix(name, extension) != "kustomization"
}

func (l *loader) read(name string, from io.Reader, discovered bool) error {
	content, err := io.ReadAll(io.LimitReader(from, maxFileBytes+1))
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	if len(content) > maxFileBytes {
		return fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFileBytes>>20)
	}
	l.set.addFile(name, content, discovered)
	return nil
}
