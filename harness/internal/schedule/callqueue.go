package schedule

import "sync"

// callQueue calls functions one at a time and in order, without making the sender wait.
type callQueue struct {
	mu      sync.Mutex
	pending []func()
	running sync.WaitGroup
}

func (f *callQueue) send(call func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pending = append(f.pending, call); len(f.pending) == 1 {
		f.running.Go(f.drain)
	}
}

func (f *callQueue) drain() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(f.pending) > 0 {
		call := f.pending[0]
		f.mu.Unlock()
		call()
		f.mu.Lock()
		f.pending = f.pending[1:]
	}
}

// flush returns when all that was sent has been called.
func (f *callQueue) flush() { f.running.Wait() }
