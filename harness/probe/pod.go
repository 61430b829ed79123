package probe

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// nobody is the user of a container that must not be root, and whose own image would have named another.
const nobody = int64(65534)

// safeSysctls are those that every kubelet since 1.22 allows without a flag.
var safeSysctls = []string{
	"kernel.shm_rmid_forced", "net.ipv4.ip_local_port_range", "net.ipv4.tcp_syncookies",
	"net.ipv4.ping_group_range", "net.ipv4.ip_unprivileged_port_start",
}

// fitPod removes what a pod needs of its image, its node or a controller that is not here.
func (m *manifest) fitPod(runCommands bool) {
	spec := m.podSpec()
	if spec["schedulerName"] != "default-scheduler" {
		m.remove(spec, "that scheduler does not run", "schedulerName")
	}
	m.remove(spec, "nothing here would open them", "schedulingGates", "readinessGates")
	m.remove(spec, "the node has no devices", "resourceClaims")
	if spec.at("os")["name"] == "windows" {
		m.remove(spec, "the node runs Linux", "os")
	}
	if !runCommands {
		m.remove(spec, "an idle pod never ends", "activeDeadlineSeconds")
		m.remove(m.jobSpec(), "an idle pod never ends", "activeDeadlineSeconds")
	} else if m.is("Job", "CronJob") {
		m.remove(m.jobSpec(), "its pods must stay to be seen", "ttlSecondsAfterFinished")
	}
	m.fitSecurity()
	for _, container := range m.containers() {
		m.remove(container.at("resources"), "the node has no devices", "claims")
		if spec["hostNetwork"] == true {
			m.remove(container, "the cases share the node's network", "ports")
		}
		for _, port := range container.each("ports") {
			m.remove(port, "the cases share the node's network", "hostPort", "hostIP")
		}
		for _, variable := range container.each("env") {
			if file := variable.at("valueFrom", "fileKeyRef"); file != nil && file["optional"] != true && !runCommands {
				file["optional"] = true
				m.changed("variable %s is optional: no command writes its file", variable.text("name"))
			}
		}
		m.remove(container, "the node has no block devices", "volumeDevices")
	}
	for _, volume := range spec.each("volumes") {
		m.fitVolume(volume)
	}
}

func (m *manifest) fitSecurity() {
	pod := m.podSpec().at("securityContext")
	if pod.dropItems("sysctls", func(sysctl tree) bool { return !slices.Contains(safeSysctls, sysctl.text("name")) }) {
		m.changed("removed the sysctls that a kubelet must be told to allow")
	}
	contexts := []tree{pod}
	for _, container := range m.containers() {
		own := container.at("securityContext")
		contexts = append(contexts, own)
		if nonRoot := own["runAsNonRoot"] == true || own["runAsNonRoot"] == nil && pod["runAsNonRoot"] == true; nonRoot && own["runAsUser"] == nil && pod["runAsUser"] == nil {
			container.made("securityContext")["runAsUser"] = nobody
			m.changed("runAsUser is %d: BusyBox would run as root", nobody)
		}
	}
	const noProfiles = "the node has no such profile"
	for _, context := range contexts {
		m.remove(context, "the node runs Linux", "windowsOptions")
		if context.at("seccompProfile")["type"] == "Localhost" {
			m.remove(context, noProfiles, "seccompProfile")
		}
		if context.at("appArmorProfile")["type"] != "Unconfined" {
			m.remove(context, noProfiles, "appArmorProfile")
		}
	}
	annotations := m.template().at("metadata", "annotations")
	for name, value := range annotations {
		if strings.HasPrefix(name, "container.apparmor.security.beta.kubernetes.io/") && value != "unconfined" {
			m.remove(annotations, noProfiles, name)
		}
	}
}

// kernelPath matches what is inside the kernel's own folders, where a missing path cannot be made.
var kernelPath = regexp.MustCompile(`^/(dev|proc|sys)/`)

// fitHostPath lets the runtime make a folder wherever the node lacks the path.
func (m *manifest) fitHostPath(name string, host tree) {
	at := host.text("path")
	if at != "" && (!path.IsAbs(at) || kernelPath.MatchString(path.Clean(at)) && path.Clean(at) != "/sys/fs/cgroup") {
		host["path"] = path.Join("/tmp/stand-in", path.Join("/", strings.ReplaceAll(at, `\`, "/")))
		m.changed("volume %s is an empty folder of the node in place of %s", name, at)
	}
	if host["type"] != "DirectoryOrCreate" && host["type"] != "" {
		m.remove(host, "the node may lack the hostPath of volume "+name, "type")
	}
}

func (m *manifest) fitVolume(volume tree) {
	name := volume.text("name")
	m.fitHostPath(name, volume.at("hostPath"))
	if strings.HasPrefix(volume.at("emptyDir").text("medium"), "HugePages") {
		m.remove(volume.at("emptyDir"), "the node has no huge pages", "medium")
	}
	issued := func(source tree) bool { return source["clusterTrustBundle"] != nil || source["podCertificate"] != nil }
	if volume.at("projected").dropItems("sources", issued) {
		m.changed("volume %s lacks its certificates: no signer runs", name)
	}
}

// addJobOf starts one of a CronJob's Jobs at once, so that its pods run in every case and not by the clock.
func (a *app) addJobOf(cron *manifest) {
	job := newManifest(tree{
		"apiVersion": "batch/v1", "kind": "Job", "spec": map[string]any(cron.jobSpec().clone()),
		"metadata": map[string]any{"name": slug(cron.name, 52) + "-now"},
	})
	job.namespace = cron.namespace
	a.add(job)
	job.label = cron.label + ", its Job"
	cron.object.at("spec")["suspend"] = true
	cron.changed("it is suspended, and one of its Jobs is started at once")
}
