package probe

import (
	"path"
	"regexp"
	"slices"
)

// idleCommand is the workload image's own command with absolute paths, so that a manifest's PATH cannot choose the programs.
var idleCommand = []any{"/bin/sh", "-c", "trap 'exit 0' TERM INT; while :; do /bin/sleep 86400 & wait; done"}

// imagePath matches where a mount would hide or replace the idle program, or what the runtime reads to start it.
var imagePath = regexp.MustCompile(`^/((bin|proc)(/.*)?|etc/(passwd|group))?$`)

// idle removes all that a container names to run or to call. A sleep hook names nothing, and stays.
// A container that others wait for exits at once.
func idle(container tree, exits bool) {
	container.drop("command", "args", "livenessProbe", "readinessProbe", "startupProbe")
	for _, name := range []string{"postStart", "preStop"} {
		if hook := container.at("lifecycle", name); hook.drop("exec", "httpGet", "tcpSocket") != nil && len(hook) == 0 {
			container.at("lifecycle").drop(name)
		}
	}
	if exits {
		container["command"] = []any{"/bin/true"}
	} else if container["env"] != nil || container["envFrom"] != nil {
		container["command"] = slices.Clone(idleCommand)
	}
	for _, mount := range container.each("volumeMounts") {
		if at := path.Join("/", mount.text("mountPath")); imagePath.MatchString(at) {
			mount["mountPath"] = path.Join("/moved", at)
		}
	}
}

// ownVolumes are the keys of a volume that the kubelet can serve by itself. For any other
// source it would run a helper, such as git or mount.nfs, or call a driver or a registry.
var ownVolumes = []string{"name", "emptyDir", "configMap", "secret", "downwardAPI", "projected", "persistentVolumeClaim", "hostPath"}

func emptyForeignVolumes(spec tree) {
	for _, volume := range spec.each("volumes") {
		for source := range volume {
			if !slices.Contains(ownVolumes, source) && volume.drop(source) != nil {
				volume["emptyDir"] = map[string]any{}
			}
		}
	}
}

// disconnect keeps the API server from calling the servers that an object registers.
func (m *manifest) disconnect() {
	object := tree(m.Object)
	switch m.GetKind() {
	case "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration":
		for _, webhook := range object.each("webhooks") {
			webhook.made("objectSelector", "matchLabels")["gatematrix.test/never"] = "called"
		}
	case "APIService":
		object.at("spec").drop("service", "caBundle", "insecureSkipTLSVerify")
	case "CustomResourceDefinition":
		object.at("spec").drop("conversion")
	}
}
