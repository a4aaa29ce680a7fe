package controllers

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/controllers/decide"
	"convoy.dev/convoy/internal/bundle"
)

const (
	// quietPeriod is how long a station's objects must stay unchanged before a write becomes ungoverned.
	quietPeriod = time.Second
	// maxDebounce ensures that a station that is edited continuously is still served.
	maxDebounce = time.Minute
)

// debouncer delays a change that would leave a write without a playbook. A Git commit reaches the API
// server one object at a time, so a Skill whose Playbook has not arrived yet looks the same as a
// Skill that has no Playbook.
type debouncer struct {
	mu      sync.Mutex
	pending map[client.ObjectKey]pendingChange
}

type pendingChange struct {
	revision       string
	began, changed time.Time
}

// delay returns how much longer the choice must wait. It is zero unless a write becomes ungoverned.
func (d *debouncer) delay(key client.ObjectKey, c decide.Choice, lastGood *bundle.Bundle, now time.Time) time.Duration {
	if lastGood == nil || c.Bundle == nil || ungovernedWrites(lastGood).IsSuperset(ungovernedWrites(c.Bundle)) {
		d.forget(key)
		return 0
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	change, known := d.pending[key]
	if !known {
		change.began = now
	}
	if change.revision != c.Revision {
		change.revision, change.changed = c.Revision, now
	}
	d.pending[key] = change
	return max(0, min(change.changed.Add(quietPeriod).Sub(now), change.began.Add(maxDebounce).Sub(now)))
}

func (d *debouncer) forget(key client.ObjectKey) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.pending, key)
}

// ungovernedWrites returns the names of the writes in service that no playbook has a task for. A
// sub-playbook is one of the bundle's playbooks, and a read step governs no write.
func ungovernedWrites(b *bundle.Bundle) sets.Set[string] {
	writes := sets.New[string]()
	for _, skill := range b.Skills {
		if len(skill.Spec.Kinds) > 0 && !skill.Spec.Suspend {
			writes.Insert(skill.Name)
		}
	}
	for _, playbook := range b.Playbooks {
		for _, task := range playbook.Spec.Tasks {
			writes.Delete(task.Skill)
			for _, method := range task.OneOf {
				writes.Delete(method.Skill)
			}
		}
	}
	return writes
}
