package matrix

// sequencePair is two sequences of different axes in one case.
type sequencePair struct {
	axes      [2]Component
	sequences [2]string
}

func (c Case) pairs() []sequencePair {
	var axes []Component
	for _, info := range components {
		if _, ok := c.Sequences[info.Name]; ok {
			axes = append(axes, info.Name)
		}
	}
	var all []sequencePair
	for i, a := range axes {
		for _, b := range axes[:i] {
			all = append(all, sequencePair{[2]Component{a, b}, [2]string{c.Sequences[a], c.Sequences[b]}})
		}
	}
	return all
}

// Pairs returns few of the cases of one Cross, in their order, in which any two
// sequences still meet if they do in some case. It always keeps the first case.
func Pairs(cases []Case) []Case {
	if len(cases) == 0 || len(cases[0].Sequences) < 3 {
		return cases
	}
	pairs := make([][]sequencePair, len(cases))
	for i, c := range cases {
		pairs[i] = c.pairs()
	}
	// The fewest is NP-hard to find, so this takes the case that adds most, again
	// and again. What a case adds only falls, so one pass for each amount finds them.
	covered, taken := map[sequencePair]bool{}, make([]bool, len(cases))
	for wanted := len(pairs[0]); wanted > 0; wanted-- {
		for i := range cases {
			adds := 0
			for _, m := range pairs[i] {
				if !covered[m] {
					adds++
				}
			}
			if adds < wanted {
				continue
			}
			taken[i] = true
			for _, m := range pairs[i] {
				covered[m] = true
			}
		}
	}
	var few []Case
	for i, c := range cases {
		if taken[i] {
			few = append(few, c)
		}
	}
	return few
}
