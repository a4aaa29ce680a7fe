// Package ownership keeps two pods from having one SQLite file open. SQLite's own locks are in shared
// memory, which pods on different nodes do not share, and Kubernetes starts a new pod while an evicted
// one is still stopping.
//
// The owner holds a file lock. Some network volumes keep such locks to one node, or drop them, so it
// also renews a lease in a file. No two clocks are compared: a lease has lapsed once it has stayed unchanged.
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
	// leaseTerm is how long a lease must stay unchanged. Its owner gives up after two thirds of that.
	leaseTerm = 30 * time.Second
	// leaseBytes is the fixed size of a lease, so that renewing it needs no space.
	leaseBytes = 128
	poll       = 200 * time.Millisecond
)

// Options say what to claim, and whom to tell.
type Options struct {
	Database string
	Logger   *slog.Logger
	// Lost is called if another process may have taken over. It must stop all use of the database at once.
	Lost func(cause error)
}

// owner is one process's claim.
type owner struct {
	Options
	// kernel is the same for processes that are sure to see each other's file locks, or "".
	kernel, token string
	term          time.Duration
	tryLock       func(*os.File) (bool, error)
	renewals      int
}

// Claim waits until no other process owns the database. Call release once the database is closed.
func Claim(ctx context.Context, options Options) (release func(), err error) {
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Without it, each lease is waited out.
	o := &owner{Options: options, kernel: strings.TrimSpace(string(bootID)), token: rand.Text(), term: leaseTerm, tryLock: tryLock}
	return o.claim(ctx)
}

func (o *owner) claim(ctx context.Context) (release func(), err error) {
	lock, err := os.OpenFile(o.Database+"-lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("claiming the store: %w", err)
	}
	if err = o.awaitLock(ctx, lock); err == nil {
		err = o.awaitLease(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("claiming the store: %w", err), lock.Close())
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() { defer close(stopped); o.keep(stop) }()
	return func() {
		close(stop)
		<-stopped
		_ = lock.Close() // It is closed as the process ends, if not now.
	}, nil
}

func (o *owner) awaitLock(ctx context.Context, lock *os.File) error {
	for told := false; ; told = true {
		locked, err := o.tryLock(lock)
		if err != nil {
			o.Logger.Warn("The volume has no file locks, so only a lease keeps other pods off it", "error", err)
			o.kernel = ""
		}
		if locked || err != nil {
			return nil
		}
		if !told {
			o.Logger.Info("Waiting for the previous pod to close the store")
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
}

// awaitLease takes the lease. That of a process on this kernel has ended, or it would have kept its lock.
func (o *owner) awaitLease(ctx context.Context) error {
	var seen lease
	for since := time.Now(); ctx.Err() == nil; {
		current, err := o.read()
		if err != nil {
			return err
		}
		if current != seen {
			if seen.token == "" && current.token != "" && !o.sharesKernel(current) {
				o.Logger.Info("Waiting for a pod on another node to give up the store, or for its lease to lapse")
			}
			seen, since = current, time.Now()
		}
		free := current.token == "" || o.sharesKernel(current) || time.Since(since) >= o.term
		if free {
			if err := o.write(o.token); err != nil {
				return err
			}
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
		if free && o.renew() == nil { // Of two that start together, only the later write is left.
			return nil
		}
	}
	return ctx.Err()
}

func (o *owner) sharesKernel(other lease) bool { return o.kernel != "" && other.kernel == o.kernel }

var errTaken = errors.New("another process has taken the store's lease")

// keep renews the lease until stop closes, and then gives it up.
func (o *owner) keep(stop <-chan struct{}) {
	// A timer of its own, since a renewal on a volume that is cut off never returns.
	lapse := time.AfterFunc(o.term*2/3, func() { o.Lost(errors.New("the store's lease could not be renewed")) })
	defer lapse.Stop()
	for {
		select {
		case <-stop:
			if o.renew() == nil {
				_ = o.write("") // The next owner otherwise waits it out.
			}
			return
		case <-time.After(o.term / 6):
		}
		began := time.Now()
		switch err := o.renew(); {
		case errors.Is(err, errTaken):
			o.Lost(err)
			return
		case err != nil:
			o.Logger.Warn("The store's lease was not renewed", "error", err)
		default:
			lapse.Reset(o.term*2/3 - time.Since(began))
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

// lease has no token if nobody holds it.
type lease struct{ token, kernel, renewals string }

// read opens the file each time, which is when NFS looks past its cache.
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
		_, err = fmt.Fprintf(file, "%-*s", leaseBytes, fmt.Sprintf("%s,%s,%d", token, o.kernel, o.renewals))
		err = errors.Join(err, file.Close()) // Closing is what sends it to an NFS server.
	}
	if errors.Is(err, syscall.ENOSPC) { // The gateway must start on a full volume, where the file lock has to do.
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
