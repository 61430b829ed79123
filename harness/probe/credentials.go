package probe

import (
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// hider replaces the values of one manifest that may be credentials. It leaves
// all that Kubernetes validates, so that the API server gives the same answer.
type hider struct {
	// needed says that the manifests' commands may read the values, which therefore stay and are redacted.
	needed bool
	// variables are the names that the manifest's containers define.
	variables map[string]bool
	replaced  bool
	// kept collects the values that stay.
	kept *keptValues
}

// hideCredentials runs before anything is derived from the user's objects. It returns the values that had to stay.
func (a *app) hideCredentials(defined map[identity]definition, runCommands bool) *keptValues {
	kept := &keptValues{}
	for _, m := range a.manifests {
		h := &hider{kept: kept, variables: map[string]bool{}}
		for _, container := range m.containers() {
			for _, variable := range container.each("env") {
				h.variables[variable.text("name")] = true
			}
		}
		h.needed = runCommands && m.is("Pod") // only a pod can read its own annotations
		h.annotations(m.object.at("metadata", "annotations"))
		h.needed = runCommands && (m.podSpec() != nil || m.is("Secret", "ConfigMap"))
		switch {
		case m.is("CustomResourceDefinition"): // a schema names fields, and holds no values of them
		case !builtInGroups[m.group]:
			h.customResource(m, defined[m.typeID()])
		default:
			h.builtIn(m)
		}
		if h.replaced {
			m.changed("values that may be credentials are replaced by others of the same shape")
		}
	}
	return kept
}

func (h *hider) builtIn(m *manifest) {
	for key, value := range m.object {
		switch {
		case key == "metadata" || key == "apiVersion" || key == "kind":
		case m.is("Secret") && h.needed: // the engine redacts Secrets itself
		case m.is("Secret") && key != "type":
			m.object[key] = replaceScalars(key, value, func(name, text string) string { return h.secretValue(m, name, text, key == "data") })
		case m.is("ConfigMap") && key == "binaryData":
			m.object[key] = replaceScalars(key, value, func(name, text string) string { return h.secretValue(m, name, text, true) })
		case m.is("ConfigMap") && key == "data", key == "parameters":
			m.object[key] = h.all(key, value)
		default:
			m.object[key] = h.field("", key, value)
		}
	}
}

// freeFields hold text that Kubernetes passes on without reading it. A name with a dot includes the field above.
var freeFields = []string{
	"command", "args", "mountOptions", "httpGet.path", "csi.volumeAttributes", "flexVolume.options", "opaque.parameters", "gitRepo.repository",
}

// field returns a part of a built-in object, with stand-ins.
func (h *hider) field(parent, key string, value any) any {
	if slices.Contains(freeFields, key) || slices.Contains(freeFields, parent+"."+key) {
		return h.all(key, value)
	}
	if key == "volumes" && h.needed { // no command reads a volume's options
		h.needed = false
		defer func() { h.needed = true }()
	}
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			v[i] = h.field(parent, key, item)
		}
	case map[string]any:
		if key == "annotations" {
			h.annotations(v)
			break
		}
		for name, item := range v {
			switch {
			case (key == "env" || key == "httpHeaders") && name != "name" && name != "valueFrom":
				v[name] = h.all(tree(v).text("name"), item)
			case key != "labels" && key != "matchLabels" && key != "selector" && key != "nodeSelector":
				v[name] = h.field(key, name, item)
			}
		}
	case string:
		if key == "url" {
			return h.inURL(v)
		} else if key == "env" { // NAME=VALUE, for which the API server refuses the object
			return h.all(key, v)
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

func (h *hider) annotations(all tree) {
	for name, value := range all {
		if text, isText := value.(string); isText && isSetting(name, text) {
			all[name] = h.inURL(text)
		} else {
			all[name] = h.all(name, value)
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
func (h *hider) inURL(text string) string {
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
	return h.choose("url", text, parts[1]+sameShape(parts[2])+parts[3]+path)
}

// reference matches $(NAME), which the kubelet replaces by a variable's value.
var reference = regexp.MustCompile(`\$\(([^()]+)\)`)

// all replaces every value in a field, but for references to variables.
func (h *hider) all(name string, value any) any {
	return replaceScalars(name, value, func(name, text string) string {
		standIn := []byte(sameShape(text))
		for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
			if h.variables[text[at[2]:at[3]]] {
				copy(standIn[at[0]:], text[at[0]:at[1]])
			}
		}
		return h.choose(name, text, string(standIn))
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
func (h *hider) choose(name, value, standIn string) string {
	if h.needed {
		h.kept.add(name, value)
		return value
	}
	h.replaced = h.replaced || standIn != value
	return standIn
}

// registryKeys holds the key that must be a JSON object, by the type of the Secret.
var registryKeys = map[string]string{"kubernetes.io/dockerconfigjson": ".dockerconfigjson", "kubernetes.io/dockercfg": ".dockercfg"}

// secretValue returns a stand-in that is valid base64, and valid for the Secret's type, exactly if the value is.
func (h *hider) secretValue(m *manifest, key, text string, inBase64 bool) string {
	plain := []byte(text)
	if inBase64 {
		var err error
		if plain, err = base64.StdEncoding.DecodeString(text); err != nil {
			return h.choose(key, text, strings.Repeat("!", len(text)))
		}
	}
	standIn := sameShape(string(plain))
	if key == registryKeys[m.object.text("type")] && json.Unmarshal(plain, &map[string]any{}) == nil {
		standIn = "{}" + strings.Repeat(" ", len(plain)-len("{}"))
	}
	if inBase64 {
		standIn = base64.StdEncoding.EncodeToString([]byte(standIn))
	}
	return h.choose(key, text, standIn)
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
