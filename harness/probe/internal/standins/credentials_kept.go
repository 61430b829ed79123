package standins

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// keptValues are those that may be credentials, and are sent as they were written.
type keptValues map[string]bool

var (
	// commonWord matches a short word, a short number or a flag. Redacting "true" or "8080" everywhere would spoil the reports.
	commonWord = regexp.MustCompile(`^([a-z]{0,7}|[A-Z][a-z]{0,6}|\d{0,5}|--?[a-z-]+)$`)
	// setting matches "name=value", "name: value" and "--name value" in a line, and a URL's user and password.
	setting = regexp.MustCompile(`([\w.-]+)["']?\s*[=:]\s*["']?([^\s"'@&;,/][^\s"'@&;,]*)|(--[\w-]+|Bearer|Basic) +["']?([^\s"';]+)`)
)

// longestKept is as much of a line as is redacted.
const longestKept = 256 << 10

// add remembers each line of a value, and the settings in it that are named like credentials, since a program may print one alone.
// A line that is a common word is left out, unless evenCommonWords is set.
func (k keptValues) add(value string, evenCommonWords bool) {
	for line := range strings.Lines(value) {
		line = strings.ToValidUTF8(strings.TrimSpace(line[:min(len(line), longestKept)]), "")
		if line != "" && (evenCommonWords && line != "true" && line != "false" || !commonWord.MatchString(line)) {
			k[line] = true
		}
		for _, match := range setting.FindAllStringSubmatch(line, -1) {
			if part := match[2] + match[4]; credentialName.MatchString(match[1]+match[3]) || !commonWord.MatchString(part) {
				k[part] = true
			}
		}
	}
}

// addSecrets puts the values into fixtures. The engine redacts the values of every Secret that it creates,
// so they stay out of the logs and reports of the probe, and of each run of a scenario that it saves.
func (k keptValues) addSecrets(a *manifests.App) {
	const room = 512 << 10 // half of what a Secret may hold
	var data map[string]any
	size := room
	for i, text := range slices.Sorted(maps.Keys(k)) {
		if size >= room {
			data, size = map[string]any{}, 0
			secret := manifests.NewManifest(manifests.Mapping{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"name": a.UniqueName("values-to-redact")}, "stringData": data})
			secret.Fixture, secret.StandIn = true, true
			a.Add(secret)
		}
		key := fmt.Sprint("v", i)
		data[key], size = text, size+len(key)+len(text)
	}
}
