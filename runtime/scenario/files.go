package scenario

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	strictjson "sigs.k8s.io/json"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/yamldoc"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Load reads scenario files, and folders of them. In a folder, it skips files of Kubernetes objects.
func Load(paths ...string) ([]*Scenario, error) {
	var all []*Scenario
	for _, path := range paths {
		before := len(all)
		files, err := filesUnder(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			scenarios, err := Parse(file, content)
			if err != nil && (file == path || !errors.Is(err, errResource)) {
				return nil, err
			}
			all = append(all, scenarios...)
		}
		if len(all) == before {
			return nil, fmt.Errorf("%s holds no scenario", path)
		}
	}
	return all, nil
}

func filesUnder(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		switch hidden := strings.HasPrefix(entry.Name(), "."); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && manifest.IsDataFile(name):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

var errResource = errors.New("this is a Kubernetes object, not a scenario: pass resources with -f")

// Parse reads one file. Each of its documents is a scenario, or a list of them.
func Parse(file string, content []byte) ([]*Scenario, error) {
	documents, err := yamldoc.Parse(content)
	if problem, ok := errors.AsType[*yamldoc.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: %s", file, problem.Line, problem.Message)
	}
	var scenarios []*Scenario
	r := &reader{file: file}
	for _, document := range documents {
		values := document.Items
		if values == nil {
			values = []*yamldoc.Node{document}
		}
		for _, value := range values {
			if _, isResource := value.Fields["apiVersion"]; isResource && len(scenarios) == 0 {
				return nil, fmt.Errorf("%s:%d: %w", file, value.Line, errResource)
			}
			scenarios = append(scenarios, r.scenario(value))
		}
	}
	if len(r.errs) > 0 {
		return nil, errors.Join(r.errs...)
	}
	return scenarios, nil
}

// reader collects the errors in one file.
type reader struct {
	file string
	errs []error
}

func (r *reader) errorf(at *yamldoc.Node, path, format string, args ...any) {
	r.errs = append(r.errs, fmt.Errorf("%s:%d: %s", r.file, at.LineOf(path), fmt.Sprintf(format, args...)))
}

func (r *reader) scenario(value *yamldoc.Node) *Scenario {
	s := &Scenario{File: r.file, Line: value.Line}
	// Steps are decoded one at a time, so that each error has the right line.
	head := struct {
		*Scenario
		Steps []json.RawMessage `json:"steps"`
	}{Scenario: s}
	if !r.decode(value, "a scenario", &head) {
		return s
	}
	if !slices.Contains([]calibration.Mode{"", calibration.Observe, calibration.Suggest, calibration.Enforce}, s.Mode) {
		r.errorf(value, "mode", "there is no mode %q: write observe, suggest or enforce", s.Mode)
	}
	if len(head.Steps) == 0 {
		r.errorf(value, "steps", "the scenario has no steps, so it would test nothing")
		return s
	}
	if s.Name == "" {
		s.Name = fmt.Sprintf("the scenario on line %d", s.Line)
	}
	for _, step := range value.Fields["steps"].Items {
		s.Steps = append(s.Steps, r.step(step))
	}
	return s
}

func (r *reader) step(value *yamldoc.Node) *Step {
	step := &Step{source: value}
	if !r.decode(value, "a step", step) {
		return step
	}
	var names, written []string
	for _, action := range actions {
		if names = append(names, action.name); action.isWritten(step) {
			step.action, written = action, append(written, action.name)
		}
	}
	if len(written) != 1 {
		r.errorf(value, "", "a step must have exactly one of %s, and this one has %d", strings.Join(names, ", "), len(written))
		return step
	}
	if step.Args != nil && !step.action.takesArgs {
		r.errorf(value, "args", "%s takes no args", step.action.name)
	}
	if step.Retry && !step.Submit {
		r.errorf(value, "retry", "retry can only be used with submit, not with %s", step.action.name)
	}
	if step.Wait != nil && step.Wait.Duration < 0 {
		r.errorf(value, "wait", "wait cannot be negative: write a duration such as 30m")
	}
	for name, score := range step.Scores {
		if score < 0 || score > 1 {
			r.errorf(value, "scores."+name, "a score must be from 0 to 1, not %v", score)
		}
	}
	if expect, found := value.Fields["expect"]; found {
		r.rejectEmptyExpectations(expect)
	}
	return step
}

// rejectEmptyExpectations reports an expectation with no value, which would otherwise check nothing.
func (r *reader) rejectEmptyExpectations(expect *yamldoc.Node) {
	for _, check := range checks {
		if field, found := expect.Fields[check.name]; found && !check.nullable && field.IsNull() {
			r.errorf(field, "", "expect.%s has no value: write one, with [] or {} for none", check.name)
		}
	}
}

// decode fills target, and reports whether it could.
func (r *reader) decode(value *yamldoc.Node, what string, target any) bool {
	if value.Fields == nil {
		r.errorf(value, "", "%s must be a mapping of fields", what)
		return false
	}
	for _, path := range []string{"tools", "args", "caller.claims", "approve.claims", "reject.claims", "expect.sent"} {
		for _, scalar := range value.Ambiguities(path) {
			r.errorf(scalar, "", "%s", scalar.Ambiguity)
		}
	}
	unknown, err := strictjson.UnmarshalStrict(value.JSON(), target, strictjson.DisallowUnknownFields)
	for _, problem := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](problem); ok {
			r.errorf(value, field.FieldPath(), "%s has no field %s", what, field.FieldPath())
		}
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		path := strings.TrimPrefix(mismatch.Field, "Scenario.")
		r.errorf(value, path, "%s takes %s, not this %s", path, describe(mismatch.Type), mismatch.Value)
	} else if _, ok := errors.AsType[*time.ParseError](err); ok {
		r.errorf(value, "now", "now takes a time with its zone, such as 2026-03-01T09:00:00Z")
	} else if err != nil {
		r.errorf(value, "", "%v", err)
	}
	return err == nil && len(unknown) == 0
}

var kindNames = map[reflect.Kind]string{
	reflect.String: "a string", reflect.Bool: "true", reflect.Int: "a whole number", reflect.Float64: "a number", reflect.Slice: "a list",
}

func describe(t reflect.Type) string {
	if t == reflect.TypeFor[*Time]() || t == reflect.TypeFor[Time]() {
		return "a time"
	}
	return cmp.Or(kindNames[t.Kind()], "a mapping")
}

// UnmarshalText parses RFC 3339, which allows a space instead of the T.
func (t *Time) UnmarshalText(text []byte) error {
	return (*time.Time)(t).UnmarshalText(bytes.Replace(text, []byte(" "), []byte("T"), 1))
}

// UnmarshalJSON reads either form of a caller.
func (c *Caller) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte(`"`)) {
		return json.Unmarshal(text, &c.Token)
	}
	type plainCaller Caller
	unknown, err := strictjson.UnmarshalStrict(text, (*plainCaller)(c), strictjson.DisallowUnknownFields)
	if err != nil || len(unknown) > 0 || c.ID == "" {
		return errors.New("a caller must be the name of one of the station's tokens, or {id, groups, claims}")
	}
	return nil
}
