package compiler

import (
	"compress/gzip"
	"encoding/json"

	"convoy.dev/convoy/api/v1alpha1"
)

// The limits of a station.
const (
	maxSkills      = 1000
	maxPlaybooks   = 1000
	maxTasks       = 64
	maxMethods     = 16
	maxExamples    = 100
	maxToolName    = 64
	maxBundleBytes = 900 << 10
)

// withinLimits refuses a station too large to serve, before any work is spent on it.
func withinLimits(s *station, in Input) bool {
	const tooMany = "the station would have %d %s, past the limit of %d: move some to another station"
	switch {
	case len(in.Skills) > maxSkills:
		s.findings.spec(v1alpha1.KindSkill, in.Skills[len(in.Skills)-1].Name).field("station").
			refuseSize(tooMany, len(in.Skills), "skills", maxSkills)
	case len(in.Playbooks) > maxPlaybooks:
		s.findings.spec(v1alpha1.KindPlaybook, in.Playbooks[len(in.Playbooks)-1].Name).field("station").
			refuseSize(tooMany, len(in.Playbooks), "playbooks", maxPlaybooks)
	case s.exists && bundleTooLarge(in):
		s.at.refuseSize("the station's specs take more than the limit of %d KiB once compressed, so no ConfigMap could hold them: "+
			"shorten the examples and schemas, or move some skills and playbooks to another station", maxBundleBytes>>10)
	default:
		return true
	}
	return false
}

// refuseSize is never silent, as refuse can be, since nothing else is checked after it.
func (p place) refuseSize(format string, args ...any) {
	loud := place{&findings{}, p.fieldID}
	loud.refuse(Invalid, WithOthers, format, args...)
	p.out.refusals = append(p.out.refusals, loud.out.refusals...)
}

func bundleTooLarge(in Input) bool {
	specs := []any{in.Station.Spec}
	for i := range in.Skills {
		specs = append(specs, in.Skills[i].Name, &in.Skills[i].Spec)
	}
	for i := range in.Playbooks {
		specs = append(specs, in.Playbooks[i].Name, &in.Playbooks[i].Spec)
	}
	text, err := json.Marshal(specs)
	if err != nil || len(text) <= maxBundleBytes {
		return false // A value that is not JSON is refused where it stands.
	}
	var size byteCount
	compressor := gzip.NewWriter(&size)
	_, _ = compressor.Write(text) // Counting cannot fail.
	_ = compressor.Close()
	return size > maxBundleBytes
}

type byteCount int

func (c *byteCount) Write(p []byte) (int, error) {
	*c += byteCount(len(p))
	return len(p), nil
}

// fits refuses a list that is past its limit.
func fits(at place, list string, length, limit int) bool {
	if length > limit {
		at.field(list).refuse(Invalid, Alone, "%s has %d entries, past the limit of %d: remove some", list, length, limit)
	}
	return length <= limit
}
