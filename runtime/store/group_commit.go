package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
)

// groups lets the commits that wait for SQLite's one writer share a transaction, and so one flush of
// the disk. None returns before that flush.
type groups struct {
	// turn is held by the commit that writes a group.
	turn    chan struct{}
	mutex   sync.Mutex
	forming *group
}

type group struct {
	commits []*Commit
	errs    []error
	written chan struct{}
}

// commitInGroup joins the group that is forming. The commit that starts one writes it.
func (s *Store) commitInGroup(ctx context.Context, commit *Commit) error {
	all := s.groups
	all.mutex.Lock()
	if all.forming == nil {
		all.forming = &group{written: make(chan struct{})}
	}
	g := all.forming
	place := len(g.commits)
	g.commits = append(g.commits, commit)
	all.mutex.Unlock()

	if place == 0 {
		all.turn <- struct{}{}
		all.mutex.Lock()
		all.forming = nil
		all.mutex.Unlock()
		s.writeGroup(context.WithoutCancel(ctx), g) // One caller who leaves must not fail the others.
		<-all.turn
		close(g.written)
	}
	<-g.written
	return g.errs[place]
}

func (s *Store) writeGroup(ctx context.Context, g *group) {
	g.errs = make([]error, len(g.commits))
	failed := make([]bool, len(g.commits))
	for {
		culprit := -1
		err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			culprit, err = s.applyGroup(ctx, tx, g, failed)
			return err
		})
		if err == nil {
			return
		}
		for i := range g.errs {
			if !failed[i] && (culprit < 0 || culprit == i) {
				g.errs[i], failed[i] = err, true
			}
		}
		if !slices.Contains(failed, false) {
			return
		}
	}
}

// applyGroup applies the commits that have not failed. If one fails now, it is the culprit, and the
// rest must start again without it. An error that is no single commit's has the culprit -1.
func (s *Store) applyGroup(ctx context.Context, tx *sql.Tx, g *group, failed []bool) (culprit int, err error) {
	wanted := 0
	for _, commit := range g.commits {
		wanted += commit.size()
	}
	left, err := s.headroom(ctx, tx, wanted)
	if err != nil {
		return -1, err
	}
	for i, commit := range g.commits {
		if failed[i] {
			continue
		}
		if !commit.Essential {
			if err := left.take(commit.size()); err != nil {
				return i, err
			}
		}
		// A conflict is found by the first statement, and so has changed nothing.
		if g.errs[i] = s.apply(ctx, tx, commit); g.errs[i] != nil && !errors.Is(g.errs[i], ErrConflict) {
			return i, g.errs[i]
		}
	}
	return -1, nil
}
