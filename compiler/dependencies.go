package compiler

import (
	"slices"
	"strconv"
	"strings"
)

// resolveDependencies resolves every dependsOn, and refuses cycles.
func (s *station) resolveDependencies() {
	edges := make([][]int, len(s.skills))
	for _, k := range s.skills {
		for i, name := range k.spec.DependsOn {
			switch other := s.skillByName[name]; {
			case other == nil:
				s.unknownSkill(k.at.entry("dependsOn", i), ScopeDeferred, name, "this skill could never be called")
			case other == k:
				k.at.entry("dependsOn", i).refuse(Cycle, ScopeObject, "%[1]q depends on %[1]q, which is the same skill, so it could never be called: remove this entry", name)
			case !slices.Contains(edges[k.index], other.index):
				edges[k.index] = append(edges[k.index], other.index)
				k.DependsOn, other.IsDependency = append(k.DependsOn, other.Skill), true
			}
		}
	}
	s.dependencies = newGraph(edges)
	dependencyCycle(s)
	s.findStagedWrites()
}

// dependencyCycle refuses cycles of dependsOn. Cycles that share a skill are refused once, at the newest skill.
func dependencyCycle(s *station) {
	var refused []*skill
	for _, k := range slices.Backward(s.skills) {
		if !k.loops() || slices.ContainsFunc(refused, func(other *skill) bool { return s.dependencies.shareLoop(k.index, other.index) }) {
			continue
		}
		refused = append(refused, k)
		loop := s.dependencies.loop(k.index)
		names := make([]string, len(loop)-1)
		for i, node := range loop[1:] {
			names[i] = strconv.Quote(s.skills[node].Name)
		}
		k.at.entry("dependsOn", slices.Index(k.spec.DependsOn, s.skills[loop[1]].Name)).refuse(Cycle, ScopeStation,
			"%q depends on %s, so none of them could be called first: remove one dependsOn", k.Name, strings.Join(names, ", which depends on "))
	}
}

func (k *skill) loops() bool { return k.station.dependencies.reaches(k.index, k.index) }

// findStagedWrites sets each skill's staged field: to the skill itself if it is a staged write or, for a read, to
// a staged write that it depends on. It stops at an immediate write, whose dependencies are checked separately.
func (s *station) findStagedWrites() {
	visited := make([]bool, len(s.skills))
	var trace func(k *skill) *skill
	trace = func(k *skill) *skill {
		if visited[k.index] {
			return k.staged
		}
		visited[k.index] = true
		if k.isStaged() {
			k.staged = k
		}
		for _, next := range s.dependencies.edges[k.index] {
			if k.staged == nil && k.isRead() && !k.loops() {
				k.staged = trace(s.skills[next])
			}
		}
		return k.staged
	}
	for _, k := range s.skills {
		trace(k)
	}
}

func immediateDependsOnStaged(k *skill) {
	if !k.isImmediate() {
		return
	}
	for i, name := range k.spec.DependsOn {
		other := k.station.skillByName[name]
		if other != nil && other.staged != nil && !k.station.dependencies.shareLoop(k.index, other.index) {
			k.at.entry("dependsOn", i).refuse(ImmediateAfterStaged, ScopeStation, sentFirstMessage, k.Name, "depends on", other.staged.Name)
		}
	}
}
