package scenarios

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"
)

func TestAPatternOverAllMetricsFitsTheCostLimit(t *testing.T) {
	const line = `apiserver_request_total{code="%d",component="apiserver",dry_run="",group="",resource="namespaces",scope="resource",subresource="",verb="POST",version="v1"}`
	vars := Vars{Output: strings.Repeat(fmt.Sprintf(line+" 1\n", 200), 20_000) + fmt.Sprintf(line+" 7\n", 201)}
	wanted := fmt.Sprintf(line, 201)
	pattern := strings.NewReplacer("{", "[{]", "}", "[}]").Replace(wanted) + " [1-9][0-9]*"
	for _, text := range []string{
		fmt.Sprintf(`output.matches('%s') && matches(output, '%[1]s')`, pattern),
		fmt.Sprintf(`output.contains('%s') && output.indexOf('%[1]s') > 0`, wanted),
	} {
		got, err := mustCompile(t, text).Eval(vars)
		require.NoError(t, err, text)
		assert.True(t, got, text)
	}
}

// Each of these keeps cel-go's checker busy for seconds, or for ever.
func TestExpressionsThatAreSlowToCheckAreRefused(t *testing.T) {
	r := strings.Repeat
	unified := "true"
	for i := range 20 {
		unified = fmt.Sprintf("[].all(v%d, v%d == {v%[1]d: v%[1]d} && %[3]s)", i, i+1, unified)
	}
	for name, text := range map[string]string{
		"doubled by map":         "[1]" + r(".map(x, {x: x})", 16),
		"doubled by optMap":      "self.?a" + r(".optMap(x, {x: x})", 16),
		"doubled by nesting":     "[1].all(x, " + r("[{x: x}].all(x, ", 20) + "true" + r(")", 21),
		"doubled by inference":   "[].all(v20, " + unified + ")",
		"deep lists":             "[1]" + r(".map(x, "+r("[", 30)+"x"+r("]", 30)+")", 30),
		"deep optionals":         "[1]" + r(".map(x, "+r("optional.of(", 20)+"x"+r(")", 20)+")", 25),
		"many types to infer":    "[" + r("[]+[],", 1000) + "]",
		"many map types to join": "[" + r("{},", 2700) + "]",
	} {
		_, err := compile(text)
		assert.ErrorIs(t, err, errTooComplex, name)
	}
	mustCompile(t, r(`self.items.filter(i, i.a in [ns, node]).map(i, {"name": i.name}).size() == 1 && `, 10)+`{ns: 1} == {node: 1}`)
}

func TestAFileHasOneBudgetForItsExpressions(t *testing.T) {
	text := base
	for i := range 1000 {
		text += fmt.Sprintf("      - expect: 'size([%d]%s) == 1'\n", i, strings.Repeat(".map(x, {x: x})", 8))
	}
	_, err := Parse("s.yaml", []byte(text))
	require.Error(t, err)
	assert.Regexp(t, `^s.yaml:\d\d:17: the file's expressions and patterns together take too long to compile; split the file$`, err.Error())
}

func TestAFileThatHasUsedItsTimeIsRefused(t *testing.T) {
	p := newParser("s.yaml")
	p.compiling = maxCompileTime + 1
	p.pattern(&node{kind: yaml.ScalarNode, text: "a", pos: Pos{"s.yaml", 2, 3}}, "message")
	assert.ErrorContains(t, p.err(), "s.yaml:2:3: the file's expressions and patterns together take too long")
}

// BenchmarkHardFiles loads files near the size limit that are shaped to make the loader slow.
func BenchmarkHardFiles(b *testing.B) {
	each := func(n int, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	objects := func(more string) string { return replaced("objects:\n", "objects:\n"+more) }
	for name, text := range map[string]string{
		"expressions": base + each(4990, "      - expect: self.items.all(x, x.spec.a == %d && has(x.status.b)) || phase == 1\n"),
		"negatives":   base + each(125, "      - expect: '[%d,"+strings.Repeat("-1,", 2700)+"] == []'\n"),
		"patterns":    base + each(125, "      - {create: pod, rejected: true, message: '(?i)%d"+strings.Repeat(`[B-\x{1E942}]`, 600)+"'}\n"),
		"gates":       replaced("gate: Sample", "gate: ["+each(120_000, "G%d,")+"]"),
		"templates":   objects("  big: {apiVersion: v1, kind: Pod, a: '"+strings.Repeat("${ns}", 90_000)+"'}\n") + strings.Repeat("      - create: big\n", 25_000),
		"misspelt":    objects(each(12_000, "  o%d: {apiVersion: v1, kind: Pod}\n")) + each(20_000, "      - create: x%d\n"),
		"long names":  objects(each(3000, "  "+strings.Repeat("o", 240)+"%d: {apiVersion: v1, kind: Pod}\n")) + each(200, "      - create: "+strings.Repeat("x", 240)+"%d\n"),
		"known":       base + each(11_000, "  - {name: c%d, each: [expect: true]}\n") + "known:\n" + each(12_000, "- {check: c%d, message: a, reason: b}\n"),
		"kinds":       objects(each(9000, "  o%[1]d: {apiVersion: v1, kind: K%[1]d}\n")) + each(9000, "      - {create: o%d, if: true}\n") + strings.Repeat("      - patch: {}\n", 18_000),
		"one line":    base + "title: [" + strings.Repeat("a,", 190_000) + "]",
	} {
		require.Less(b, len(text), maxFileBytes, name)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = Parse("s.yaml", []byte(text))
			}
		})
	}
}
