package store

import (
	"context"
	"database/sql"
	"errors"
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
	culprit := -1
	for again := true; again; again = culprit >= 0 {
		culprit = -1
		err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
			for i, commit := range g.commits {
				if g.errs[i] != nil && !errors.Is(g.errs[i], ErrConflict) {
					continue
				}
				// A conflict is found by the first statement, and so has changed nothing. After any other
				// error, the rest start again without that commit.
				if g.errs[i] = s.apply(ctx, tx, commit); g.errs[i] != nil && !errors.Is(g.errs[i], ErrConflict) {
					culprit = i
					return g.errs[i]
				}
			}
			return nil
		})
		for i := range g.errs {
			if err != nil && culprit < 0 {
				g.errs[i] = err
			}
		}
	}
}
