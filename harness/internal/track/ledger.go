package track

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/clusters"
)

// maxWrites bounds what one scope remembers of a phase. A loop that fills it
// still shows in the newer half.
const maxWrites = 20000

// Ledger hands a cluster's write requests to the scopes that they concern.
type Ledger struct {
	cluster clusters.Cluster

	mu     sync.Mutex
	scopes []*Scope
	synced time.Time
}

// NewLedger returns a ledger without scopes.
func NewLedger(cluster clusters.Cluster) *Ledger { return &Ledger{cluster: cluster} }

// Add starts handing writes to a scope.
func (l *Ledger) Add(scope *Scope) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.scopes = append(l.scopes, scope)
}

// Remove stops handing writes to a scope.
func (l *Ledger) Remove(scope *Scope) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.scopes = slices.DeleteFunc(l.scopes, func(s *Scope) bool { return s == scope })
}

// Sync hands out the writes so far, unless that was done within maxAge. It
// returns the time up to which the scopes know of every write.
func (l *Ledger) Sync(ctx context.Context, maxAge time.Duration) (time.Time, error) {
	asked := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if asked.Sub(l.synced) <= maxAge {
		return l.synced, nil
	}
	started := time.Now()
	writes, err := l.cluster.Writes(ctx)
	if err != nil {
		return time.Time{}, err
	}
	now := time.Now()
	for _, w := range writes {
		// A container engine's virtual machine has a clock of its own.
		if w.Time.Before(l.synced) || w.Time.After(now) {
			w.Time = now
		}
		for _, scope := range l.scopes {
			scope.record(w)
		}
	}
	l.synced = started
	return started, nil
}

func (s *Scope) record(w clusters.Write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.concerns(w) {
		return
	}
	if len(s.writes) >= maxWrites {
		s.writes = slices.Clone(s.writes[maxWrites/2:])
	}
	s.writes = append(s.writes, w)
	if w.Verb == "create" && w.Subresource == "" && w.Code == http.StatusCreated {
		s.uncounted++
		if resource := (schema.GroupResource{Group: w.Group, Resource: w.Resource}); s.resources[resource] == "" {
			s.resources[resource] = w.Version
		}
	}
}

func (s *Scope) concerns(w clusters.Write) bool {
	if w.Namespace == s.Namespace {
		// Every namespace gets these two, whatever the check does.
		furniture := w.Resource == "configmaps" && w.Name == "kube-root-ca.crt" || w.Resource == "serviceaccounts" && w.Name == "default"
		return !furniture
	}
	for _, root := range s.roots {
		if targets(w, root.Ref) {
			return true
		}
	}
	return false
}
