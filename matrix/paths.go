package matrix

import "maps"

// maxServerRestarts is how many restarts of the API server a client may sit through.
const maxServerRestarts = 2

// step is a phase in a form that compares fast.
type step struct {
	// state indexes paths.states.
	state int
	// restarts has a bit for each component, in the order of Components.
	restarts uint
}

// path is the steps that one or more cases go through.
type path struct {
	steps []step
	cases []int
	// inner says that it lies within another path, and so needs no planning.
	inner bool
	// lead is its longest overlap with the end of any path.
	lead int
}

// node is a prefix in the trie of paths.
type node struct {
	id   int
	next map[step]*node
	// path is the index of the path that ends here, or -1.
	path int
	// outer lists the paths that go on from here and are not inner.
	outer []int
	// suffix says that some path ends with this prefix.
	suffix bool
}

// paths indexes cases by the steps that they go through.
type paths struct {
	cases  []Case
	all    []path
	root   *node
	nodes  []*node
	states []Phase
	// longest is the length of the longest path.
	longest int
	// client is the axis whose back-off matters, and clientBit its bit in a
	// step's restarts, or 0 without one.
	client    Component
	clientBit uint
}

func newPaths(cases []Case) *paths {
	p := &paths{cases: cases}
	p.root = p.newNode()
	p.chooseClient(cases[0].Phases[0])
	ids := map[string]int{}
	for i, c := range cases {
		steps := make([]step, len(c.Phases))
		for j, phase := range c.Phases {
			steps[j] = p.encode(phase, ids)
		}
		steps[0].restarts = 0
		p.insert(steps, i)
	}
	p.findOverlaps()
	return p
}

// chooseClient prefers a kubelet, since nothing else restarts one.
func (p *paths) chooseClient(phase Phase) {
	for _, kubelet := range []bool{true, false} {
		for _, info := range components {
			if _, onAxis := phase[info.Name]; onAxis && !info.Server && info.Kubelet == kubelet {
				p.client, p.clientBit = info.Name, bit(info.Name)
				return
			}
		}
	}
}

func bit(c Component) uint { return 1 << c.index() }

func (p *paths) encode(phase Phase, ids map[string]int) step {
	var s step
	plain := make(Phase, len(phase))
	for component, state := range phase {
		if state.Restart {
			s.restarts |= bit(component)
		}
		state.Restart = false
		plain[component] = state
	}
	key := plain.String()
	id, ok := ids[key]
	if !ok {
		id = len(p.states)
		ids[key], p.states = id, append(p.states, plain)
	}
	s.state = id
	return s
}

func (p *paths) decode(s step) Phase {
	phase := maps.Clone(p.states[s.state])
	for component, state := range phase {
		state.Restart = s.restarts&bit(component) != 0
		phase[component] = state
	}
	return phase
}

func (p *paths) newNode() *node {
	n := &node{id: len(p.nodes), path: -1}
	p.nodes = append(p.nodes, n)
	return n
}

func (p *paths) insert(steps []step, caseIndex int) {
	n := p.root
	for _, s := range steps {
		if n.next == nil {
			n.next = map[step]*node{}
		}
		if n.next[s] == nil {
			n.next[s] = p.newNode()
		}
		n = n.next[s]
	}
	if n.path < 0 {
		n.path = len(p.all)
		p.all = append(p.all, path{steps: steps})
		p.longest = max(p.longest, len(steps))
	}
	p.all[n.path].cases = append(p.all[n.path].cases, caseIndex)
}

// descend calls visit, if not nil, with each prefix of steps that is in the trie,
// and returns the node of all of them or nil. How a case's first phase was
// entered is no concern of that case.
func (p *paths) descend(steps []step, visit func(n *node, depth int)) *node {
	n := p.root
	for i, s := range steps {
		if i == 0 {
			s.restarts = 0
		}
		if n = n.next[s]; n == nil {
			return nil
		}
		if visit != nil {
			visit(n, i+1)
		}
	}
	return n
}

func (p *paths) findOverlaps() {
	for i, path := range p.all {
		for offset := range path.steps {
			end := p.descend(path.steps[offset:], func(n *node, _ int) {
				if n.path >= 0 && n.path != i {
					p.all[n.path].inner = true
				}
			})
			if end != nil && offset > 0 {
				end.suffix = true
			}
		}
	}
	for i := range p.all {
		path := &p.all[i]
		if path.inner {
			continue
		}
		p.root.outer = append(p.root.outer, i)
		p.descend(path.steps[:len(path.steps)-1], func(n *node, depth int) {
			n.outer = append(n.outer, i)
			if n.suffix {
				path.lead = depth
			}
		})
	}
}

// serverRestartsAfter counts the API server's restarts since the client's last, after one more step.
func (p *paths) serverRestartsAfter(serverRestarts int, from, to step) int {
	before, after := p.states[from.state], p.states[to.state]
	switch {
	case p.clientBit == 0 || to.restarts&p.clientBit != 0 || before[p.client] != after[p.client]:
		return 0
	case to.restarts&bit(APIServer) != 0 || before[APIServer] != after[APIServer]:
		return serverRestarts + 1
	}
	return serverRestarts
}

// fits reports whether a path may go on from its first overlap steps, which were
// reached with the given count of serverRestarts, without more than it has by itself.
func (p *paths) fits(steps []step, overlap, serverRestarts int) bool {
	if serverRestarts == 0 {
		return true
	}
	own := 0
	for i := 1; i < len(steps); i++ {
		own = p.serverRestartsAfter(own, steps[i-1], steps[i])
		if i < overlap {
			continue
		}
		if serverRestarts = p.serverRestartsAfter(serverRestarts, steps[i-1], steps[i]); serverRestarts > max(maxServerRestarts, own) {
			return false
		}
	}
	return true
}
