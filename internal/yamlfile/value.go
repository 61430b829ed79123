package yamlfile

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"
)

// Value returns what a node from Documents means to kubectl: a map[string]any, an []any, or what scalar returns.
func (r Reader) Value(n *yaml.Node) (any, error) {
	if n.Kind == yaml.ScalarNode {
		return r.scalar(n)
	}
	items := make([]any, len(n.Content))
	for i, item := range n.Content {
		var err error
		if items[i], err = r.Value(item); err != nil {
			return nil, err
		}
	}
	if n.Kind == yaml.SequenceNode {
		return items, nil
	}
	mapping := make(map[string]any, len(items)/2)
	for pair := range slices.Chunk(items, 2) {
		key := fmt.Sprint(pair[0])
		if first, repeated := mapping[key]; repeated && !reflect.DeepEqual(first, pair[1]) {
			return nil, r.Errorf(n, "two keys of this mapping both mean %.100q; quote them", key)
		}
		mapping[key] = pair[1]
	}
	return mapping, nil
}

// scalar returns nil, a bool, an int64, a float64 or a string. Like kubectl it reads YAML 1.1: yes is true, and a date is a string.
func (r Reader) scalar(n *yaml.Node) (any, error) {
	var truth bool
	var whole int64
	var number float64
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		return nil, nil
	case (tag == "!!bool" || n.Style == 0 && len(n.Value) <= len("yes") && tag == "!!str") && n.Decode(&truth) == nil:
		return truth, nil
	case tag == "!!int" && n.Decode(&whole) == nil:
		return whole, nil
	case tag != "!!int" && tag != "!!float":
		return n.Value, nil
	case n.Decode(&number) != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return nil, r.Errorf(n, "%.40s has no JSON form; quote it", n.Value)
	case number == float64(int64(number)):
		return int64(number), nil
	}
	return number, nil
}

func (r Reader) sameValue(a, b *yaml.Node) bool {
	first, err := r.Value(a)
	second, otherErr := r.Value(b)
	return err == nil && otherErr == nil && reflect.DeepEqual(first, second)
}
