package matrix

// meeting is two sequences of different axes in one case.
type meeting struct {
	axes      [2]Component
	sequences [2]string
}

func (c Case) meetings() []meeting {
	var axes []Component
	for _, info := range components {
		if _, ok := c.Sequences[info.Name]; ok {
			axes = append(axes, info.Name)
		}
	}
	var all []meeting
	for i, a := range axes {
		for _, b := range axes[:i] {
			all = append(all, meeting{[2]Component{a, b}, [2]string{c.Sequences[a], c.Sequences[b]}})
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
	meetings := make([][]meeting, len(cases))
	for i, c := range cases {
		meetings[i] = c.meetings()
	}
	// The fewest is NP-hard to find, so this takes the case that adds most, again
	// and again. What a case adds only falls, so one pass for each amount finds them.
	met, taken := map[meeting]bool{}, make([]bool, len(cases))
	for wanted := len(meetings[0]); wanted > 0; wanted-- {
		for i := range cases {
			adds := 0
			for _, m := range meetings[i] {
				if !met[m] {
					adds++
				}
			}
			if adds < wanted {
				continue
			}
			taken[i] = true
			for _, m := range meetings[i] {
				met[m] = true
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
