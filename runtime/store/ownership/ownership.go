// Package ownership prevents two pods from opening one SQLite file. SQLite's own locks are in shared memory, which
// pods on different nodes do not share, and Kubernetes starts a new pod while an evicted one is still stopping.
//
// The owner holds a file lock. Some network volumes apply such locks to only one node, or drop them, so the owner
// also renews a lease in a file. Clocks on different nodes are never compared: a lease expires when another
// process has seen it stay unchanged for long enough.
package ownership

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"syscall"
	"time"
)

const (
	// leaseDuration is how long a lease must stay unchanged before it expires. An owner that cannot renew it gives
	// up after two thirds of that time.
	leaseDuration = 30 * time.Second
	// leaseBytes is the fixed size of the lease file, so that renewing it needs no free space.
	leaseBytes   = 128
	pollInterval = 200 * time.Millisecond
)

// Options names the database, and says how to report problems.
type Options struct {
	Database string
	Logger   *slog.Logger
	// Lost is called if another process may have taken over. It must stop all use of the database at once.
	Lost func(cause error)
}

// owner is one process's ownership of the database.
type owner struct {
	Options
	// bootID identifies the kernel. Processes with the same bootID see each other's file locks. It is "" if that
	// is not certain.
	bootID, token string
	duration      time.Duration
	tryLock       func(*os.File) (bool, error)
	renewals      int
}

// Acquire waits until no other process owns the database, and takes ownership. Call release after closing the
// database.
func Acquire(ctx context.Context, options Options) (release func(), err error) {
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without a boot ID, every held lease must expire first.
	o := &owner{Options: options, bootID: strings.TrimSpace(string(bootID)), token: rand.Text(), duration: leaseDuration, tryLock: tryLock}
	return o.acquire(ctx)
}

func (o *owner) acquire(ctx context.Context) (release func(), err error) {
	lock, err := os.OpenFile(o.Database+"-lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("taking ownership of the store: %w", err)
	}
	if err = o.awaitLock(ctx, lock); err == nil {
		err = o.awaitLease(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("taking ownership of the store: %w", err), lock.Close())
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() { defer close(stopped); o.keepRenewing(stop) }()
	return func() {
		close(stop)
		<-stopped
		_ = lock.Close() // If this fails, the file is closed when the process exits.
	}, nil
}

func (o *owner) awaitLock(ctx context.Context, lock *os.File) error {
	for logged := false; ; logged = true {
		locked, err := o.tryLock(lock)
		if err != nil {
			o.Logger.Warn("The volume has no file locks, so only a lease prevents other pods from opening the store", "error", err)
			o.bootID = ""
		}
		if locked || err != nil {
			return nil
		}
		if !logged {
			o.Logger.Info("Waiting for the previous pod to close the store")
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// awaitLease waits until the lease is free, and takes it. A lease from a process on the same kernel is free at
// once, because that process would still hold the file lock if it were running.
func (o *owner) awaitLease(ctx context.Context) error {
	var seen lease
	for since := time.Now(); ctx.Err() == nil; {
		current, err := o.read()
		if err != nil {
			return err
		}
		if current != seen {
			if seen.token == "" && current.token != "" && !o.sharesKernel(current) {
				o.Logger.Info("Waiting for a pod on another node to release the store, or for its lease to expire")
			}
			seen, since = current, time.Now()
		}
		free := current.token == "" || o.sharesKernel(current) || time.Since(since) >= o.duration
		if free {
			if err := o.write(o.token); err != nil {
				return err
			}
		}
		if err := sleep(ctx, pollInterval); err != nil {
			return err
		}
		if free && o.renew() == nil { // If two processes start together, the later write wins.
			return nil
		}
	}
	return ctx.Err()
}

func (o *owner) sharesKernel(other lease) bool { return o.bootID != "" && other.bootID == o.bootID }

var errTaken = errors.New("another process has taken the store's lease")

// keepRenewing renews the lease until stop is closed, and then releases it.
func (o *owner) keepRenewing(stop <-chan struct{}) {
	// Expiry needs its own timer, because a renewal on a disconnected volume never returns.
	expiry := time.AfterFunc(o.duration*2/3, func() { o.Lost(errors.New("the store's lease could not be renewed")) })
	defer expiry.Stop()
	for {
		select {
		case <-stop:
			if o.renew() == nil {
				_ = o.write("") // If this fails, the next owner waits for the lease to expire.
			}
			return
		case <-time.After(o.duration / 6):
		}
		began := time.Now()
		switch err := o.renew(); {
		case errors.Is(err, errTaken):
			o.Lost(err)
			return
		case err != nil:
			o.Logger.Warn("The store's lease was not renewed", "error", err)
		default:
			expiry.Reset(o.duration*2/3 - time.Since(began))
		}
	}
}

func (o *owner) renew() error {
	current, err := o.read()
	if err != nil {
		return err
	}
	if current.token != "" && current.token != o.token {
		return errTaken
	}
	return o.write(o.token)
}

// lease is the content of the lease file. token is empty if nobody holds it.
type lease struct{ token, bootID, renewals string }

// read opens the file each time, because NFS revalidates its cache on open.
func (o *owner) read() (lease, error) {
	text, err := os.ReadFile(o.Database + "-lease")
	fields := strings.Split(string(text), ",")
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(fields) != 3 {
		return lease{}, nil
	}
	if err != nil {
		return lease{}, err
	}
	return lease{fields[0], fields[1], fields[2]}, nil
}

func (o *owner) write(token string) error {
	file, err := os.OpenFile(o.Database+"-lease", os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		o.renewals++
		_, err = fmt.Fprintf(file, "%-*s", leaseBytes, fmt.Sprintf("%s,%s,%d", token, o.bootID, o.renewals))
		err = errors.Join(err, file.Close()) // NFS sends the data to the server on close.
	}
	if errors.Is(err, syscall.ENOSPC) { // The gateway must start even on a full volume, where it relies on the file lock alone.
		return nil
	}
	return err
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
