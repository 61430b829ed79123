package spelling

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gatematrix/gatematrix/harness/internal/fake"
	"github.com/gatematrix/gatematrix/scenarios"
)

const core = `{"components": {"schemas": {
  "Pod": {"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "Pod"}],
    "properties": {"spec": {"allOf": [{"$ref": "#/components/schemas/Spec"}]}, "status": {"properties": {
      "conditions": {"type": "array", "items": {"properties": {"type": {"type": "string"}}}}}}}},
  "PodList": {"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "PodList"}],
    "properties": {"items": {"type": "array", "items": {"allOf": [{"$ref": "#/components/schemas/Pod"}]}}}},
  "Spec": {"properties": {
    "nodeName": {"type": "string"}, "nodeSelector": {"type": "object", "additionalProperties": {"type": "string"}},
    "args": {"type": "array", "items": {"type": "string"}}, "free": {"type": "object", "additionalProperties": true},
    "limits": {"type": "object", "additionalProperties": {"properties": {"value": {}}}},
    "containers": {"type": "array", "items": {"properties": {"lifecycle": {}}}}}},
  "ConfigMap": {"x-kubernetes-group-version-kind": [{"group": "", "version": "v1", "kind": "ConfigMap"}], "properties": {"data": {"type": "object"}}}
}}}`

func serving(release, document string) *Server {
	return NewServer(release, func(_ context.Context, gv schema.GroupVersion) ([]byte, error) {
		if gv.Group != "" || document == "" {
			return nil, apierrors.NewNotFound(schema.GroupResource{}, "")
		}
		return []byte(document), nil
	})
}

// reached returns a check whose steps have all run on a Pod, apart from those with `if: "false"`.
func reached(t *testing.T, steps, keys string) *Check {
	t.Helper()
	s := fake.Scenario(t, "matrix: {apiserver: all}\nchecks: [{name: c, each: ["+steps+"]}]\n"+keys)
	c := NewCheck(s, &s.Checks[0])
	for i, step := range s.Checks[0].Each {
		c.Reach(&s.Checks[0].Each[i], step.If == nil || step.If.String() != "false", scenarios.Vars{Self: map[string]any{"apiVersion": "v1", "kind": "Pod"}})
	}
	return c
}

// assertFault expects no fault if want is empty.
func assertFault(t *testing.T, c *Check, want, about string) {
	t.Helper()
	if faults := c.Faults(); want == "" {
		assert.Empty(t, faults, about)
	} else if assert.Len(t, faults, 1, about) {
		assert.ErrorContains(t, faults[0], want, about)
	}
}

func TestEveryWayToAskForAField(t *testing.T) {
	for _, expr := range []string{
		`!has(self.spec.NAME)`, `self.?spec.?NAME.orValue("") == ""`, `!("NAME" in self.spec)`, `self["spec"][?"NAME"].hasValue()`,
		`!has(saved.p.spec.NAME)`, `!has(saved["p"].spec.NAME)`, `!has(dyn(self.spec).NAME)`, `self.spec.all(key, key != "NAME")`,
		`["NAME"].all(key, !(key in self.spec))`, `[self, saved.p].all(o, !has(o.spec.NAME))`, `!has((apiserver ? self : saved.p).spec.NAME)`,
		`[self].filter(o, true).all(o, !has(o.spec.NAME))`, `!has([self].map(o, o.spec)[0].NAME)`, `!has(([self] + [saved.p]).last().value().spec.NAME)`,
		`self.?spec.optMap(s, has(s.NAME)).orValue(true)`, `self.?spec.optFlatMap(s, s.?NAME).hasValue()`, `!has(self.?spec.orValue({}).NAME)`,
		`[self].sortBy(o, 1).all(o, !has(o.spec.NAME))`, `[[self.spec]].flatten().all(s, !has(s.NAME))`, `{"a": has(self.spec.NAME)}.a`,
	} {
		for name, want := range map[string]string{"nodeName": "", "nodeNmae": "a Pod has no field spec.nodeNmae in Kubernetes 1.33.4; did you mean nodeName?"} {
			c := reached(t, "{create: pod, save: p}, {expect: '"+strings.ReplaceAll(expr, "NAME", name)+"'}", "")
			require.NoError(t, c.LookUpFields(t.Context(), []*Server{serving("1.33.4", core)}))
			assertFault(t, c, want, expr)
		}
	}
}

func TestWhichFieldsExist(t *testing.T) {
	const pod, pods = "{create: pod}, ", "{list: {apiVersion: v1, kind: Pod}}, "
	for _, test := range [][2]string{
		{pod + `{expect: "has(self.spec.nodeSelector.anything) && has(self.spec.free.a.b) && has(self.spec.limits.cpu.value)"}`, ""},
		{pod + `{expect: '"a" in self.spec.args && "a" in self.spec.nodeSelector && self.spec.args.exists(a, a == "b") && self.spec.args[0] == "c"'}`, ""},
		{pod + `{expect: '("no" + "de") in self.spec && [{"a": 1}].all(self, has(self.b))'}`, ""},
		{pod + `{expect: "!has(self.spec.limits.cpu.valeu)"}`, "no field spec.limits.cpu.valeu"},
		{pod + `{expect: "!has(self.spec.nodeName.first)"}`, "no field spec.nodeName.first"},
		{pod + `{expect: "!has(self.spec.containers.lifecycle)"}`, "no field spec.containers.lifecycle"},
		{pod + `{expect: "true", if: has(self.spek)}`, "no field spek"},
		{pod + `{patch: {a: "${self.?spek.orValue(1)}"}}`, "no field spek"},
		{pod + `{expect: has(self.spek), if: "false"}`, ""},
		{`{create: pod, save: p}, {create: config}, {expect: "has(self.data) && has(saved.p.data)"}`, "a Pod has no field data"},
		{pods + `{expect: "self.items.filter(p, true).all(p, !has(p.spek))"}`, "a PodList has no field items[].spek"},
		{pods + `{expect: "self.items.map(p, p.spec.containers).flatten().all(c, !has(c.lifecycel))"}`, "items[].spec.containers[].lifecycel"},
		{pods + `{expect: "self.items.map(p, p.spec.containers).flatten().all(c, has(c.lifecycle))"}`, ""},
		{pod + `{create: config, if: apiserver}, {expect: "has(self.data) || has(self.spec)"}`, ""},
		{`{expect: has(self.data), if: phase > 0}, {create: config}`, ""},
		{`{create: widget}, {expect: has(self.anything)}`, ""},
		{pod + `{create: widget, if: apiserver}, {expect: has(self.anything)}`, ""},
		{pod + `{create: widget, if: apiserver}, {expect: has(self.spek)}`, "no field spek"},
		{`{get: {apiVersion: "${'v1'}", kind: Pod, name: a}}, {expect: has(self.spek)}`, "no field spek"},
	} {
		c := reached(t, test[0], "")
		require.NoError(t, c.LookUpFields(t.Context(), []*Server{serving("1.33.4", core)}))
		assertFault(t, c, test[1], test[0])
	}
}

func TestAFieldOfAnyReleaseOfTheCaseExists(t *testing.T) {
	older := strings.ReplaceAll(core, "nodeName", "host")
	v2 := `{"definitions": ` + strings.TrimSuffix(strings.TrimPrefix(older, `{"components": {"schemas": `), "}")
	for _, test := range []struct {
		documents [2]string
		want      string
	}{
		{[2]string{older, core}, ""}, {[2]string{core, older}, ""}, {[2]string{"", ""}, ""},
		{[2]string{older, older}, "in Kubernetes 1.32.3 or 1.33.4"}, {[2]string{"", older}, "no field spec.nodeName"}, {[2]string{v2, ""}, "no field spec.nodeName"},
	} {
		c := reached(t, "{create: pod}, {expect: has(self.spec.nodeName)}", "")
		for i, release := range []string{"1.32.3", "1.33.4"} {
			require.NoError(t, c.LookUpFields(t.Context(), []*Server{serving(release, test.documents[i])}))
		}
		assertFault(t, c, test.want, test.want)
	}
}

func TestTheNearestFieldMayBeOfALaterRelease(t *testing.T) {
	c := reached(t, "{create: pod}, {expect: has(self.spec.nodeNmae)}", "")
	require.NoError(t, c.LookUpFields(t.Context(), []*Server{serving("1.32.3", strings.ReplaceAll(core, "nodeName", "host")), serving("1.33.4", core)}))
	assertFault(t, c, "did you mean nodeName?", "")
}

func TestAnOpenAPIThatCannotBeReadIsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers := []*Server{NewServer("1.33.4", func(context.Context, schema.GroupVersion) ([]byte, error) { return nil, errors.New("unavailable") })}
		assert.ErrorContains(t, reached(t, "{create: pod}, {expect: has(self.spec)}", "").LookUpFields(t.Context(), servers), "v1: unavailable")
		assert.NoError(t, reached(t, "{create: widget}, {expect: has(self.spec)}", "").LookUpFields(t.Context(), servers))
	})
}

func TestAbsentNamesExcuseOnlyThemselves(t *testing.T) {
	const steps = `{create: pod}, {metrics: {component: kubelet}}, {expect: 'has(self.spek.a) && metric("ads_total") == 0 && condition(self, "Redy") == ""'}`
	for names, want := range map[string]string{
		"[spek, ads_total, Redy]": "",
		"[spek, Redy]":            "the component has no metric ads_total; did you mean adds_total? If you mean a name that the release lacks, add `absentNames: [ads_total]`",
		"[a]":                     "`absentNames: [spek, ads_total, Redy]`",
	} {
		c := reached(t, steps, "absentNames: "+names)
		c.SeeMetrics([]scenarios.Sample{{Name: "adds_total"}})
		require.NoError(t, c.LookUpFields(t.Context(), []*Server{serving("1.33.4", core)}))
		assertFault(t, c, want, names)
	}
}

func TestNearMissesOfMetrics(t *testing.T) {
	shown := strings.Fields(`workqueue_adds_total apiserver_request_total request_duration_seconds_count request_duration_seconds_sum
		cache_get_total store_put_total ipv4_addresses unavailable_apiservice start_total_seconds`)
	for name, want := range map[string]string{
		"workqueue_ads_total": shown[0], "workqueue_adds_totla": shown[0], "workqueue_adds": shown[0], "work_queue_adds_total": shown[0],
		"Workqueue-adds-total": shown[0], "workqueue_total_adds": shown[0], "workqueue_adds_count": shown[0], "workqeue_ads_total": shown[0],
		"apiserver_requests_total": shown[1], "request_duration_count": shown[2], "request_duration_seconds": shown[3],
		"start_seconds": "", "cache_put_total": "", "ipv6_addresses": "", "unavailable_apiservice_total": "", "apiserver_request_aborts_total": "", "workqueue_retries_total": "",
	} {
		assert.Equal(t, want, nearestMetric(name, shown), name)
	}
}

func TestMetricsAndLabelsOfAnyPhaseExist(t *testing.T) {
	for expr, want := range map[string]string{
		`metric("adds_total", {"code": 200}) + metric("add_total", {"node": "a"}) + metric("gated_total", {"cod": 1}) == 0`: "",
		`metric("adds_total", {"cdoe": 200}) == 0`:                   "the metric adds_total has no label cdoe; did you mean code?",
		`["adds_total", "addds_total"].all(name, metric(name) == 0)`: "no metric addds_total",
	} {
		c := reached(t, "{metrics: {component: kubelet}}, {expect: '"+expr+"'}", "")
		c.SeeMetrics([]scenarios.Sample{{Name: "adds_total", Labels: map[string]string{"code": "200"}}})
		c.SeeMetrics([]scenarios.Sample{{Name: "add_total"}})
		assertFault(t, c, want, expr)
	}
}

func TestEveryWayToAskForACondition(t *testing.T) {
	for _, expr := range []string{
		`condition(self, "NAME") == ""`, `condition(saved.p, "NAME") == ""`, `["NAME"].all(t, condition(self, t) == "")`,
		`!self.status.conditions.exists(c, c.type == "NAME")`, `self.?status.?conditions.orValue([]).all(c, "NAME" != c["type"])`,
		`!self.status.conditions.exists(c, c.type in ["NAME"])`, `!("NAME" in self.status.conditions.map(c, c.type))`,
		`self.status.conditions[?0].?type != optional.of("NAME")`, `!sets.intersects(self.status.conditions.map(c, c.type), ["NAME"])`,
	} {
		for name, want := range map[string]string{"Ready": "", "Raedy": "no condition has the type Raedy; did you mean Ready?"} {
			assertFault(t, reached(t, "{create: pod, save: p}, {expect: '"+strings.ReplaceAll(expr, "NAME", name)+"'}", ""), want, expr)
		}
	}
}

func TestNearMissesOfConditions(t *testing.T) {
	seen := map[string]any{"items": []any{map[string]any{"status": map[string]any{"conditions": []any{map[string]any{"type": "Readied"}}}}}}
	const planted = "{create: pod, with: {status: {conditions: [{type: Resizings}]}}}"
	for _, test := range [][3]string{
		{"{create: pod}", "ready", "Ready"}, {"{create: pod}", "Initialised", "Initialized"}, {"{create: pod}", "Scheduled", "PodScheduled"},
		{"{create: pod}", "PodReady", "Ready"}, {"{create: pod}", "Completed", "Complete"}, {"{create: pod}", "Resizings", "Resizing"},
		{"{create: pod}", "DisruptionTarget", ""}, {"{create: pod}", "Waiting", ""}, {"{create: pod}", "Readied", ""}, {planted, "Resizings", ""},
		{"{create: widget}", "Completed", ""}, {"{create: widget}", "Readyed", "Readied"},
	} {
		c := reached(t, test[0]+`, {expect: 'condition(self, "`+test[1]+`") == ""'}`, "")
		if c.SeeConditions(seen); test[2] != "" {
			test[2] = "did you mean " + test[2] + "?"
		}
		assertFault(t, c, test[2], test[0]+test[1])
	}
}
