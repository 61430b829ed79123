package scenarios

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMetricsWarningsAndOutputs(t *testing.T) {
	vars := Vars{Warnings: []string{"old"}, Outputs: map[string]string{"a": "b"}, Metrics: []Sample{
		{Name: "n", Labels: map[string]string{"code": "200", "verb": "GET"}, Value: 1},
		{Name: "n", Labels: map[string]string{"code": "404", "verb": "GET"}, Value: 2},
		{Name: "other", Value: 4},
	}}
	for _, text := range []string{
		`metric("n") == 3 && metric("none") == 0 && metric("n") > 2`,
		`metric("n", {"code": 404}) == 2.0 && metric("n", {"verb": "GET", "code": 200}) == 1.0 && metric("n", {"a": "b"}) == 0.0`,
		`[1].all(metric, metric("other") == 4.0)`, `warnings == ["old"] && outputs.a == "b"`,
	} {
		holds, err := mustCompile(t, text).Eval(vars)
		require.NoError(t, err, text)
		assert.True(t, holds, text)
		holds, _ = mustCompile(t, text).Eval(Vars{})
		assert.False(t, holds, text)
	}
	e := mustCompile(t, `metric("n", {"code": 404}) > 5`)
	assert.True(t, e.Reads("metric"))
	assert.Equal(t, []Value{{`metric("n", {"code": 404})`, "2"}}, e.Explain(vars))
	_, err := Parse("s.yaml", []byte(base+`  - {name: second, if: 'metric("n") > 0', each: [expect: true]}`))
	assert.ErrorContains(t, err, "metric is not known here")
}

func TestServingCertFitsItsService(t *testing.T) {
	part := func(name string) []byte {
		value, err := mustCompile(t, `servingCert("hook").`+name).value(Vars{Namespace: "shop"}.activation())
		require.NoError(t, err)
		data, err := base64.StdEncoding.DecodeString(value.Value().(string))
		require.NoError(t, err)
		return data
	}
	pair, err := tls.X509KeyPair(part("cert"), part("key"))
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(part("ca")))
	_, err = pair.Leaf.Verify(x509.VerifyOptions{DNSName: "hook.shop.svc", Roots: roots})
	assert.NoError(t, err)
}

func TestPaths(t *testing.T) {
	spell := func(paths []FieldPath) string {
		var all []string
		for _, path := range paths {
			all = append(all, path.Root+"."+strings.Join(path.Fields, "."))
		}
		return strings.Join(all, " ")
	}
	for text, want := range map[string]string{
		`has(self.a.b) && self.?c["d"].orValue(1) == saved.x.e[0].f`:      "self.a.b self.c.d saved.x.e.[].f",
		`self.items.all(p, p.?spec.list.orValue([]).exists(c, c.x == 1))`: "self.items.[].spec.list.[].x",
		`self.a[self.b].c == saved[ns].d`:                                 "self.b self.a.[].c",
		`[{"a": 1}].all(self, self.a == 1) && fromJson(output).a == 1`:    "",
		`condition(self, "Ready") == "" && saved.x == self`:               "",
	} {
		assert.Equal(t, want, spell(mustCompile(t, text).names().paths()), text)
	}
	patch := parseOne(t, withStep(`patch: {a: ["${self.b}", "x${self.c}"]}`)).Checks[0].Each[1]
	var paths []FieldPath
	for _, e := range patch.Arg.expressions() {
		paths = append(paths, e.names().paths()...)
	}
	assert.Equal(t, "self.b self.c", spell(paths))
}
