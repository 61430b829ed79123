package standins

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// replacer replaces the values of one manifest that may be credentials. It leaves
// all that Kubernetes validates, so that the API server gives the same answer.
type replacer struct {
	// needed says that the manifests' commands may read the values, which therefore stay and are redacted.
	needed bool
	// variables are the names that the manifest's containers define.
	variables map[string]bool
	replaced  bool
	// kept collects the values that stay.
	kept keptValues
}

// replaceCredentials runs before anything is derived from the user's objects. It returns the values that had to stay.
func replaceCredentials(a *manifests.App, runCommands bool) keptValues {
	kept := keptValues{}
	for _, m := range a.Manifests {
		r := &replacer{kept: kept, variables: map[string]bool{}}
		for _, container := range m.Containers() {
			for _, variable := range container.Items("env") {
				r.variables[variable.Text("name")] = true
			}
		}
		r.needed = runCommands && m.Is("Pod") // only a pod can read its own annotations
		r.annotations(m.Object.At("metadata", "annotations"))
		r.needed = runCommands && (m.PodSpec() != nil || m.Is("Secret", "ConfigMap"))
		switch {
		case m.Is("CustomResourceDefinition"): // a schema names fields, and holds no values of them
		case !manifests.BuiltInGroups[m.Group]:
			r.customResource(m, a.DefinitionOf(m))
		default:
			r.builtIn(m)
		}
		if r.replaced {
			m.NoteChange("values that may be credentials are replaced by others of the same shape")
		}
	}
	return kept
}

func (r *replacer) builtIn(m *manifests.Manifest) {
	for key, value := range m.Object {
		switch {
		case key == "metadata" || key == "apiVersion" || key == "kind":
		case m.Is("Secret") && r.needed: // the engine redacts Secrets itself
		case m.Is("Secret") && key != "type":
			m.Object[key] = replaceScalars(key, value, func(name, text string) string { return r.secretValue(m, name, text, key == "data") })
		case m.Is("ConfigMap") && key == "binaryData":
			m.Object[key] = replaceScalars(key, value, func(name, text string) string { return r.secretValue(m, name, text, true) })
		case m.Is("ConfigMap") && key == "data", key == "parameters":
			m.Object[key] = r.replaceAll(key, value)
		default:
			m.Object[key] = r.field("", key, value)
		}
	}
}

// freeFields hold text that Kubernetes passes on without reading it. A name with a dot includes the field above.
var freeFields = []string{
	"command", "args", "mountOptions", "httpGet.path", "csi.volumeAttributes", "flexVolume.options", "opaque.parameters", "gitRepo.repository",
}

// field returns a part of a built-in object, with stand-ins.
func (r *replacer) field(parent, key string, value any) any {
	if slices.Contains(freeFields, key) || slices.Contains(freeFields, parent+"."+key) {
		return r.replaceAll(key, value)
	}
	if key == "volumes" && r.needed { // no command reads a volume's options
		r.needed = false
		defer func() { r.needed = true }()
	}
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			v[i] = r.field(parent, key, item)
		}
	case map[string]any:
		if key == "annotations" {
			r.annotations(v)
			break
		}
		for name, item := range v {
			switch {
			case (key == "env" || key == "httpHeaders") && name != "name" && name != "valueFrom":
				v[name] = r.replaceAll(manifests.Mapping(v).Text("name"), item)
			case key != "labels" && key != "matchLabels" && key != "selector" && key != "nodeSelector":
				v[name] = r.field(key, name, item)
			}
		}
	case string:
		switch key {
		case "url":
			return r.inURL(v)
		case "env": // NAME=VALUE, for which the API server refuses the object
			return r.replaceAll(key, v)
		}
	}
	return value
}

var (
	// ownAnnotation matches the annotations of Kubernetes, some of which it validates or acts on.
	ownAnnotation = regexp.MustCompile(`^([^/]*\.)?(kubernetes|k8s)\.io(/|$)`)
	// freeAnnotation matches those of them that hold a user's text, or settings of an ingress controller.
	freeAnnotation = regexp.MustCompile(`(^|\.)ingress\.kubernetes\.io/|/(change-cause|description|last-applied-configuration)$`)
	credentialName = regexp.MustCompile(`(?i)pass|pwd|secret|token|credential|auth|key|dsn`)
	// urlParts matches a URL's scheme, user and password, host, and the rest.
	urlParts = regexp.MustCompile(`(?s)^(\w+://)([^/]*@)?([^/?#]*)(.*)$`)
)

func (r *replacer) annotations(all manifests.Mapping) {
	for name, value := range all {
		if text, isText := value.(string); isText && isSetting(name, text) {
			all[name] = r.inURL(text)
		} else {
			all[name] = r.replaceAll(name, value)
		}
	}
}

// isSetting reports whether Kubernetes may read an annotation's value.
func isSetting(name, value string) bool {
	_, notBool := strconv.ParseBool(value)
	namesContainer := strings.HasPrefix(name, "container.") // which may be called "auth"
	return ownAnnotation.MatchString(name) && !freeAnnotation.MatchString(name) && (notBool == nil || namesContainer || !credentialName.MatchString(name))
}

// inURL leaves a URL's scheme and host, and any text that is no URL.
func (r *replacer) inURL(text string) string {
	parts := urlParts.FindStringSubmatch(text)
	if parts == nil {
		return text
	}
	path, query, hasQuery := strings.Cut(parts[4], "?") // a webhook's URL is refused if it has a query
	if path = sameShape(path); hasQuery {
		path += "?" + sameShape(query)
	}
	if strings.Contains(parts[4], "#") { // or a fragment
		path += "#x"
	}
	return r.choose("url", text, parts[1]+sameShape(parts[2])+parts[3]+path)
}

// reference matches $(NAME), which the kubelet replaces by a variable's value.
var reference = regexp.MustCompile(`\$\(([^()]+)\)`)

// replaceAll replaces every value in a field, but for references to variables.
func (r *replacer) replaceAll(name string, value any) any {
	return replaceScalars(name, value, func(name, text string) string {
		standIn := []byte(sameShape(text))
		for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
			if r.variables[text[at[2]:at[3]]] {
				copy(standIn[at[0]:], text[at[0]:at[1]])
			}
		}
		return r.choose(name, text, string(standIn))
	})
}

// replaceScalars changes each string with its nearest key. A number, for which the API server refuses the object, stays a number.
func replaceScalars(name string, value any, replace func(name, text string) string) any {
	switch v := value.(type) {
	case string:
		return replace(name, v)
	case int64, float64:
		return int64(0)
	case []any:
		for i, item := range v {
			next := name
			if flag, _ := item.(string); strings.HasPrefix(flag, "-") { // it names the argument after it
				next = flag
			}
			v[i], name = replaceScalars(name, item, replace), next
		}
	case map[string]any:
		for key, item := range v {
			v[key] = replaceScalars(key, item, replace)
		}
	}
	return value
}

// choose returns the stand-in, unless commands need the value.
func (r *replacer) choose(name, value, standIn string) string {
	if r.needed {
		r.kept.add(value, credentialName.MatchString(name))
		return value
	}
	r.replaced = r.replaced || standIn != value
	return standIn
}

// registryKeys holds the key that must be a JSON object, by the type of the Secret.
var registryKeys = map[string]string{"kubernetes.io/dockerconfigjson": ".dockerconfigjson", "kubernetes.io/dockercfg": ".dockercfg"}

// secretValue returns a stand-in that is valid base64, and valid for the Secret's type, exactly if the value is.
func (r *replacer) secretValue(m *manifests.Manifest, key, text string, inBase64 bool) string {
	plain := []byte(text)
	if inBase64 {
		var err error
		if plain, err = base64.StdEncoding.DecodeString(text); err != nil {
			return r.choose(key, text, strings.Repeat("!", len(text)))
		}
	}
	standIn := sameShape(string(plain))
	if key == registryKeys[m.Object.Text("type")] && json.Unmarshal(plain, &map[string]any{}) == nil {
		standIn = "{}" + strings.Repeat(" ", len(plain)-len("{}"))
	}
	if inBase64 {
		standIn = base64.StdEncoding.EncodeToString([]byte(standIn))
	}
	return r.choose(key, text, standIn)
}

// separators stay in a stand-in. They decide whether a value is a valid path or variable.
const separators = "\x00\t\n\r ,-./:=@_"

// sameShape returns as many bytes, with x for a letter or a sign, X for a capital and 7 for a digit.
func sameShape(text string) string {
	out := []byte(text)
	for i, c := range out {
		switch {
		case c >= 'A' && c <= 'Z':
			out[i] = 'X'
		case c >= '0' && c <= '9':
			out[i] = '7'
		case strings.IndexByte(separators, c) < 0:
			out[i] = 'x'
		}
	}
	if !utf8.ValidString(text) { // a container cannot start with such a variable
		out[0] = 0xff
	}
	return string(out)
}
