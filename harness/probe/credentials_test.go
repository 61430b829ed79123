package probe

import (
	"encoding/base64"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/internal/fields"
)

func withCredentials(t *testing.T, runCommands bool) *Probe {
	t.Helper()
	var documents []string
	for _, name := range []string{"credentials-of-each-kind", "credentials-in-a-dump"} {
		data, err := os.ReadFile("../../cmd/gatematrix/testdata/probe/" + name + ".yaml")
		require.NoError(t, err)
		documents = append(documents, string(data))
	}
	o := options(documents...)
	o.RunCommands = runCommands
	p, err := Load(o)
	require.NoError(t, err)
	return p
}

func TestNoCredentialIsSent(t *testing.T) {
	p := withCredentials(t, false)
	for key := range p.scenario.Objects {
		assert.NotRegexp(t, "CANARY|Q0FOQVJZ", fields.JSON(p.sent(t, key)), key)
	}
	assertYAML(t, "[{name: TENANT, value: XXXXXX-xxxxxx}, {name: FOLDER, value: $(TENANT)/xxxx}]", p.sent(t, "pod-web").At("spec").Items("containers")[0]["env"])
	assertYAML(t, `{engine: postgres, zone: eu-1, backupEvery: 1h, connection: "postgres://xxxx:XXXXXX-xxx@xx/xxxx", users: [{name: shop, password: XXXXXX-xxxxxx}]}`,
		p.sent(t, "database-shop")["spec"])
}

func TestWhatCommandsNeedIsSentAndRedacted(t *testing.T) {
	p := withCredentials(t, true)
	assert.Contains(t, fields.JSON(p.sent(t, "deployment-web")), "--token=CANARY-arg")
	assert.False(t, p.scenario.Exclusive)
	r := p.newRecorder()
	for key := range p.scenario.Objects {
		assert.NotRegexp(t, "CANARY|Q0FOQVJZ", r.Redact(strconv.Quote(fields.JSON(p.sent(t, key)))), key)
	}
	assert.Equal(t, "<redacted> and <redacted> on port 80", r.Redact("CANARY-arg and CANARY-file on port 80"))
}

func TestAStandInIsRefusedExactlyIfTheValueIs(t *testing.T) {
	inBase64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	const registry = "type: kubernetes.io/dockerconfigjson, "
	for written, want := range map[string]string{
		registry + `stringData: {.dockerconfigjson: '{"a":1}'}`:          registry + `stringData: {.dockerconfigjson: '{}     '}`,
		registry + `stringData: {.dockerconfigjson: '{"a":1'}`:           registry + `stringData: {.dockerconfigjson: 'xxxx:7'}`,
		registry + "data: {.dockerconfigjson: " + inBase64(`{ }`) + "}":  registry + "data: {.dockerconfigjson: " + inBase64("{} ") + "}",
		"data: {a: not-base64}":                                          "data: {a: '!!!!!!!!!!'}",
		"data: {a: " + inBase64("\x80a\x00") + "}":                       "data: {a: " + inBase64("\xffx\x00") + "}",
		"stringData: {number: 123456, empty: '', path: ../Ab1, word: é}": "stringData: {number: 0, empty: '', path: ../Xx7, word: xx}",
	} {
		assertYAML(t, object("v1", "Secret", "name: s", want), load(t, object("v1", "Secret", "name: s", written)).sent(t, "secret-s"), written)
	}
	const annotations = "controller.kubernetes.io/pod-deletion-cost: '-5', kubernetes.io/enforce-mountable-secrets: 'true', container.apparmor.security.beta.kubernetes.io/auth: unconfined"
	assertYAML(t, "{"+annotations+", a.test/b: xx}", load(t, object("v1", "Service", "name: s, annotations: {"+annotations+", a.test/b: ab}", "")).sent(t, "service-s").At("metadata")["annotations"])
}

func TestACredentialThatARuleReadsIsSentAndRedacted(t *testing.T) {
	definition := strings.Replace(crd, "names:", `versions: [{name: v1, schema: {openAPIV3Schema: {x-kubernetes-validations: [{rule: "self.token.startsWith('C') && has(self.password)"}]}}}], names:`, 1)
	p := load(t, definition, object("a.test/v1", "DB", "name: d", "token: CANARY-token, password: secret"))
	assert.Equal(t, "xxxxxx", p.sent(t, "db-d")["password"], "the rule does not read its value")
	assert.Equal(t, "CANARY-token", p.sent(t, "db-d")["token"])
	assert.Equal(t, "<redacted>", p.newRecorder().Redact("CANARY-token"))
}

func TestEveryValueOfACustomResourceThatIsSentAsWrittenIsRedacted(t *testing.T) {
	for schema, value := range map[string]string{
		`{x-kubernetes-validations: [{rule: "self.size() > 3"}]}`: "hunter",
		`{format: uuid}`:        "0b1c2d3e-aaaa-4bbb-8ccc-123456789abc",
		`{pattern: '^4\d{4}$'}`: "40912",
	} {
		definition := strings.Replace(crd, "names:", "versions: [{name: v1, schema: {openAPIV3Schema: {properties: {code: "+schema+"}}}}], names:", 1)
		p := load(t, definition, object("a.test/v1", "DB", "name: d", "code: '"+value+"'"))
		require.Equal(t, value, p.sent(t, "db-d")["code"], schema)
		assert.Equal(t, "got <redacted>", p.newRecorder().Redact("got "+value), schema)
	}
}
