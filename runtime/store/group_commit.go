package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
)

// groups implements group commit: the commits that wait for SQLite's single writer share one transaction, and
// therefore one disk flush. No commit returns before that flush.
type groups struct {
	// writing is a lock, held by the commit that is writing a group.
	writing chan struct{}
	mutex   sync.Mutex
	forming *group
}

type group struct {
	commits []*Commit
	errs    []error
	written chan struct{}
}

// commitInGroup joins the group that is forming. The first commit of a group writes the whole group.
func (s *Store) commitInGroup(ctx context.Context, commit *Commit) error {
	all := s.groups
	all.mutex.Lock()
	if all.forming == nil {
		all.forming = &group{written: make(chan struct{})}
	}
	g := all.forming
	index := len(g.commits)
	g.commits = append(g.commits, commit)
	all.mutex.Unlock()

	if index == 0 {
		all.writing <- struct{}{}
		all.mutex.Lock()
		all.forming = nil
		all.mutex.Unlock()
		s.writeGroup(context.WithoutCancel(ctx), g) // One caller's cancellation must not fail the others.
		<-all.writing
		close(g.written)
	}
	<-g.written
	return g.errs[index]
}

func (s *Store) writeGroup(ctx context.Context, g *group) {
	g.errs = make([]error, len(g.commits))
	failed := make([]bool, len(g.commits))
	for {
		failedIndex := -1
		err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			failedIndex, err = s.applyGroup(ctx, tx, g, failed)
			return err
		})
		if err == nil {
			return
		}
		for i := range g.errs {
			if !failed[i] && (failedIndex < 0 || failedIndex == i) {
				g.errs[i], failed[i] = err, true
			}
		}
		if !slices.Contains(failed, false) {
			return
		}
	}
}

// applyGroup applies the commits that have not failed. If another one fails, it returns that commit's index, and
// the rest must start again without it. The index is -1 if the error does not belong to one commit.
func (s *Store) applyGroup(ctx context.Context, tx *sql.Tx, g *group, failed []bool) (failedIndex int, err error) {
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
		// The first statement detects a conflict, so a commit with a conflict has changed nothing.
		if g.errs[i] = s.apply(ctx, tx, commit); g.errs[i] != nil && !errors.Is(g.errs[i], ErrConflict) {
			return i, g.errs[i]
		}
	}
	return -1, nil
}
