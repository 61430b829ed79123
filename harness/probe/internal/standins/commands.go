package standins

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// idleCommand is the workload image's own command with absolute paths, so that a manifest's PATH cannot choose the programs.
var idleCommand = []any{"/bin/sh", "-c", "trap 'exit 0' TERM INT; while :; do /bin/sleep 86400 & wait; done"}

// imagePath matches where a mount would hide or replace the idle program, or what the runtime reads to start it.
var imagePath = regexp.MustCompile(`^/((bin|proc)(/.*)?|etc/(passwd|group))?$`)

// replaceImages gives every container the workload image, since a test cluster may have no
// registry, and removes all that the pod names to run or to call.
func replaceImages(m *manifests.Manifest, runCommands bool) {
	inits := len(m.PodSpec().Items("initContainers"))
	var removed []string
	for i, container := range m.Containers() {
		container.Drop("image", "imagePullPolicy")
		if !runCommands {
			removed = append(removed, removeCommands(container, i < inits && container["restartPolicy"] != "Always")...)
			moveMountsOffImage(m, container)
		}
	}
	switch removed = slices.Compact(slices.Sorted(slices.Values(removed))); {
	case runCommands:
		m.NoteChange("its commands, probes and hooks run in BusyBox, in place of its images")
	case removed == nil:
		m.NoteChange("an idle BusyBox runs in place of its images")
	default:
		m.NoteChange("an idle BusyBox runs in place of its images, without %s", strings.Join(removed, ", "))
	}
}

// replaceVolumes puts an emptyDir in the place of each volume that the test node cannot serve.
func replaceVolumes(a *manifests.App, m *manifests.Manifest) {
	for _, volume := range m.PodSpec().Items("volumes") {
		for source := range volume {
			if needsOutsideHelp(source) && volume.Drop(source) != nil {
				volume["emptyDir"], a.ReplacedVolumes[source] = map[string]any{}, true
				m.NoteChange("volume %s is an emptyDir in place of %s", volume.Text("name"), source)
			}
		}
	}
}

// removeCommands removes a container's command, probes and hooks, and names those that it had. A sleep
// hook runs nothing, and stays. A container that others wait for exits at once.
func removeCommands(container manifests.Mapping, exits bool) []string {
	removed := container.Drop("command", "args", "livenessProbe", "readinessProbe", "startupProbe")
	for _, name := range []string{"postStart", "preStop"} {
		if hook := container.At("lifecycle", name); hook.Drop("exec", "httpGet", "tcpSocket") != nil && len(hook) == 0 {
			removed = append(removed, container.At("lifecycle").Drop(name)...)
		}
	}
	if exits {
		container["command"] = []any{"/bin/true"}
	} else if container["env"] != nil || container["envFrom"] != nil {
		container["command"] = slices.Clone(idleCommand)
	}
	return removed
}

func moveMountsOffImage(m *manifests.Manifest, container manifests.Mapping) {
	for _, mount := range container.Items("volumeMounts") {
		if at := path.Join("/", mount.Text("mountPath")); mount.Text("mountPath") != "" && imagePath.MatchString(at) {
			mount["mountPath"] = "/moved" + at
			m.NoteChange("the mount at %s is at /moved%[1]s, where it leaves BusyBox alone", at)
		}
	}
}

// needsOutsideHelp reports whether a key of a volume is a source that the kubelet cannot serve by itself.
// It would run a helper, such as git or mount.nfs, or call a driver, a provisioner or a registry.
func needsOutsideHelp(key string) bool {
	return !slices.Contains([]string{"name", "emptyDir", "configMap", "secret", "downwardAPI", "projected", "persistentVolumeClaim", "hostPath"}, key)
}

// disableCalls keeps the API server from calling the servers that an object registers.
func disableCalls(m *manifests.Manifest) {
	const why = "its server does not run, and is never called"
	switch spec := m.Object.At("spec"); {
	case m.Is("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"):
		for _, webhook := range m.Object.Items("webhooks") {
			webhook.Ensure("objectSelector", "matchLabels")["gatematrix.test/never"] = "called"
			m.NoteChange("objectSelector matches nothing: %s", why)
		}
	case m.Is("APIService"):
		m.Remove(spec, why, "service", "caBundle", "insecureSkipTLSVerify")
	case m.Is("CustomResourceDefinition") && spec.At("conversion")["strategy"] != "None":
		m.Remove(spec, why, "conversion")
	}
}
