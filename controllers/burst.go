package controllers

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/internal/bundle"
)

const (
	// quietSpell is how long a station's objects must stay the same before a write is freed.
	quietSpell = time.Second
	// longestBurst keeps a station that is edited without pause from never being served.
	longestBurst = time.Minute
)

// bursts holds back a change that frees a write. A commit reaches the API server one object at a
// time, so a Skill whose Playbook is still on its way looks just like one that has none.
type bursts struct {
	mu   sync.Mutex
	held map[client.ObjectKey]burst
}

type burst struct {
	revision       string
	began, changed time.Time
}

// hold returns how much longer the choice must wait. Any other change waits for nothing.
func (b *bursts) hold(key client.ObjectKey, c choice, lastGood *bundle.Bundle, now time.Time) time.Duration {
	if lastGood == nil || c.bundle == nil || freeWrites(lastGood).IsSuperset(freeWrites(c.bundle)) {
		b.forget(key)
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	held, known := b.held[key]
	if !known {
		held.began = now
	}
	if held.revision != c.revision {
		held.revision, held.changed = c.revision, now
	}
	if b.held == nil {
		b.held = map[client.ObjectKey]burst{}
	}
	b.held[key] = held
	return max(0, min(held.changed.Add(quietSpell).Sub(now), held.began.Add(longestBurst).Sub(now)))
}

func (b *bursts) forget(key client.ObjectKey) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.held, key)
}

// freeWrites names the writes in service that no playbook has a task for.
func freeWrites(b *bundle.Bundle) sets.Set[string] {
	free := sets.New[string]()
	for _, skill := range b.Skills {
		if len(skill.Spec.Kinds) > 0 && !skill.Spec.Suspend {
			free.Insert(skill.Name)
		}
	}
	for _, playbook := range b.Playbooks {
		for _, task := range playbook.Spec.Tasks {
			free.Delete(task.Skill)
			for _, method := range task.OneOf {
				free.Delete(method.Skill)
			}
		}
	}
	return free
}
