package walk

import (
	"context"
	"slices"
	"sync"
)

// turns limits how many walks boot or flip at once. The one with the most left to
// do goes next, so that the walks end together and no core idles while the last
// one finishes. The semaphores of x/sync serve only in the order of arrival.
type turns struct {
	mu      sync.Mutex
	free    int
	waiting []*waiter
}

type waiter struct {
	left  float64
	ready chan struct{}
}

// take waits for a turn, which give ends.
func (t *turns) take(ctx context.Context, left float64) error {
	me := &waiter{left, make(chan struct{})}
	t.mu.Lock()
	place := slices.IndexFunc(t.waiting, func(other *waiter) bool { return other.left < left })
	if place < 0 {
		place = len(t.waiting)
	}
	t.waiting = slices.Insert(t.waiting, place, me)
	t.serve()
	t.mu.Unlock()

	select {
	case <-me.ready:
		return nil
	case <-ctx.Done():
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if place := slices.Index(t.waiting, me); place >= 0 {
		t.waiting = slices.Delete(t.waiting, place, place+1)
	} else {
		t.free++
		t.serve()
	}
	return ctx.Err()
}

func (t *turns) give() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.free++
	t.serve()
}

func (t *turns) serve() {
	for ; t.free > 0 && len(t.waiting) > 0; t.free-- {
		close(t.waiting[0].ready)
		t.waiting = t.waiting[1:]
	}
}
