package store

import (
	"context"
	"errors"
)

// maxBackups is how many backups run at once. Each holds a connection for as long as its client takes.
const maxBackups = 2

var errBackupInterrupted = errors.New("the backup was stopped, since its snapshot held the space that calls needed")

// backups keeps the running backups from taking the connections and the disk that calls need.
type backups struct {
	turns chan struct{}
	// interruptions is received from by each running backup.
	interruptions chan struct{}
}

func newBackups() backups { return backups{make(chan struct{}, maxBackups), make(chan struct{})} }

// begin waits for a backup's turn. The context that it returns ends if the backup is interrupted.
func (b backups) begin(ctx context.Context) (_ context.Context, end func(), _ error) {
	select {
	case b.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-b.interruptions:
			cancel(errBackupInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil); <-b.turns }, nil
}

// interrupt ends the snapshots of the running backups, even of those that are waiting for their clients.
func (b backups) interrupt() {
	for range maxBackups {
		select {
		case b.interruptions <- struct{}{}:
		default:
		}
	}
}
