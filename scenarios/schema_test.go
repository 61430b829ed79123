package scenarios

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"github.com/gatematrix/gatematrix/matrix"
)

// The schema, the sample and the reference must each have every key that the loader has.
func TestKeysAreInStep(t *testing.T) {
	schema, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	require.NoError(t, err)
	var sample []byte
	for _, name := range []string{"every-key.yaml", "more-keys.yaml"} {
		text, err := os.ReadFile("../testdata/scenarios/v1/" + name)
		require.NoError(t, err)
		sample = append(sample, text...)
	}
	reference, err := os.ReadFile("../docs/scenarios.md")
	require.NoError(t, err)
	for path, keys := range map[string][]string{
		"":                                        scenarioKeys.valid,
		"properties matrix":                       append(asStrings(matrix.Components()), "exclude", "cover"),
		"properties cluster":                      clusterKeys.valid,
		"properties cluster properties whileOn":   settingsKeys.valid,
		"properties images additionalProperties":  imageKeys.valid,
		"properties checks items":                 checkKeys.valid,
		"properties known items":                  knownKeys.valid,
		"properties known items properties cause": causeKeys.valid,
		"definitions step":                        stepKeys.valid,
	} {
		properties := schema.(map[string]any)
		for _, name := range strings.Fields(path + " properties") {
			properties = properties[name].(map[string]any)
		}
		require.ElementsMatch(t, keys, sortedKeys(properties), path)
		for _, key := range keys {
			assert.NotEmpty(t, properties[key].(map[string]any)["description"], key)
			assert.True(t, bytes.Contains(sample, []byte(key+":")), "the sample lacks %s", key)
			assert.True(t, bytes.Contains(reference, []byte("`"+key)), "the reference lacks %s", key)
		}
	}
}

func TestSchemaAgreesWithLoader(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", document))
	schema, err := compiler.Compile("schema.json")
	require.NoError(t, err)
	validate := func(text []byte) error {
		for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
			var value any
			err := documents.Decode(&value)
			if errors.Is(err, io.EOF) {
				return nil
			}
			require.NoError(t, err)
			if err := schema.Validate(value); err != nil {
				return err
			}
		}
	}

	var files []string
	for _, folder := range []string{"bundled", "../testdata/known-bugs", "../testdata/scenarios/v1"} {
		found, err := filepath.Glob(folder + "/*.yaml")
		require.NoError(t, err)
		require.NotEmpty(t, found)
		files = slices.Concat(files, found)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		_, err = Load(file)
		assert.NoError(t, err)
		assert.NoError(t, validate(text), file)
	}
	for _, step := range []string{"expcet: kubelet", "{use: pod, delete: pod}", "hold: kubelet", "{use: pod, once: true}", "get: {kind: Pod}", "{expect: kubelet, within: 5}"} {
		assert.Error(t, validate([]byte(withStep(step))), step)
	}
}
