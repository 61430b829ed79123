package probe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// idleCommand is the workload image's own command with absolute paths, so that a manifest's PATH cannot choose the programs.
var idleCommand = []any{"/bin/sh", "-c", "trap 'exit 0' TERM INT; while :; do /bin/sleep 86400 & wait; done"}

// imagePath matches where a mount would hide or replace the idle program, or what the runtime reads to start it.
var imagePath = regexp.MustCompile(`^/((bin|proc)(/.*)?|etc/(passwd|group))?$`)

// disarm gives every container the workload image, since a test cluster may have no
// registry, and removes all that the pod names to run or to call.
func (m *manifest) disarm(runCommands bool) {
	inits := len(m.podSpec().each("initContainers"))
	var removed []string
	for i, container := range m.containers() {
		container.drop("image", "imagePullPolicy")
		if !runCommands {
			removed = append(removed, idle(container, i < inits && container["restartPolicy"] != "Always")...)
			m.uncoverImage(container)
		}
	}
	switch removed = slices.Compact(slices.Sorted(slices.Values(removed))); {
	case runCommands:
		m.changed("its commands, probes and hooks run in BusyBox, in place of its images")
	case removed == nil:
		m.changed("an idle BusyBox runs in place of its images")
	default:
		m.changed("an idle BusyBox runs in place of its images, without %s", strings.Join(removed, ", "))
	}
	for _, volume := range m.podSpec().each("volumes") {
		for source := range volume {
			if foreignVolume(source) && volume.drop(source) != nil {
				volume["emptyDir"] = map[string]any{}
				m.changed("volume %s is an emptyDir in place of %s", volume.text("name"), source)
			}
		}
	}
}

// idle removes a container's command, probes and hooks, and names those that it had. A sleep
// hook runs nothing, and stays. A container that others wait for exits at once.
func idle(container tree, exits bool) []string {
	removed := container.drop("command", "args", "livenessProbe", "readinessProbe", "startupProbe")
	for _, name := range []string{"postStart", "preStop"} {
		if hook := container.at("lifecycle", name); hook.drop("exec", "httpGet", "tcpSocket") != nil && len(hook) == 0 {
			removed = append(removed, container.at("lifecycle").drop(name)...)
		}
	}
	if exits {
		container["command"] = []any{"/bin/true"}
	} else if container["env"] != nil || container["envFrom"] != nil {
		container["command"] = slices.Clone(idleCommand)
	}
	return removed
}

func (m *manifest) uncoverImage(container tree) {
	for _, mount := range container.each("volumeMounts") {
		if at := path.Join("/", mount.text("mountPath")); mount.text("mountPath") != "" && imagePath.MatchString(at) {
			mount["mountPath"] = "/moved" + at
			m.changed("the mount at %s is at /moved%[1]s, where it leaves BusyBox alone", at)
		}
	}
}

// foreignVolume reports whether a key of a volume is a source that the kubelet cannot serve by itself.
// It would run a helper, such as git or mount.nfs, or call a driver, a provisioner or a registry.
func foreignVolume(key string) bool {
	return !slices.Contains([]string{"name", "emptyDir", "configMap", "secret", "downwardAPI", "projected", "persistentVolumeClaim", "hostPath"}, key)
}

// disconnect keeps the API server from calling the servers that an object registers.
func (m *manifest) disconnect() {
	const why = "its server does not run, and is never called"
	switch spec := m.object.at("spec"); {
	case m.is("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"):
		for _, webhook := range m.object.each("webhooks") {
			webhook.made("objectSelector", "matchLabels")["gatematrix.test/never"] = "called"
			m.changed("objectSelector matches nothing: %s", why)
		}
	case m.is("APIService"):
		m.remove(spec, why, "service", "caBundle", "insecureSkipTLSVerify")
	case m.is("CustomResourceDefinition") && spec.at("conversion")["strategy"] != "None":
		m.remove(spec, why, "conversion")
	}
}
