package standins

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gatematrix/gatematrix/harness/probe/internal/manifests"
)

// addMissingObjects adds a stand-in for each object that a workload's pods refer to and the files lack.
func addMissingObjects(a *manifests.App, m *manifests.Manifest) {
	spec := m.PodSpec()
	needAccount(a, m, cmp.Or(spec.Text("serviceAccountName"), spec.Text("serviceAccount")))
	if name := spec.Text("priorityClassName"); name != "" && !manifests.BuiltInPriority(name) {
		needClass(a, m, manifests.Mapping{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": int64(0), "preemptionPolicy": spec["preemptionPolicy"]}, name)
	}
	if name := spec.Text("runtimeClassName"); name != "" {
		needClass(a, m, manifests.Mapping{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": nodeRuntime}, name)
	}
	subPaths := map[string][]string{}
	for _, container := range m.Containers() {
		for _, variable := range container.Items("env") {
			for field, kind := range map[string]string{"secretKeyRef": "Secret", "configMapKeyRef": "ConfigMap"} {
				reference := variable.At("valueFrom", field)
				needKeys(a, m, kind, reference, []string{reference.Text("key")})
			}
		}
		for _, source := range container.Items("envFrom") {
			needKeys(a, m, "Secret", source.At("secretRef"), nil)
			needKeys(a, m, "ConfigMap", source.At("configMapRef"), nil)
		}
		for _, mount := range container.Items("volumeMounts") {
			subPaths[mount.Text("name")] = append(subPaths[mount.Text("name")], mount.Text("subPath"))
		}
	}
	templates := map[string]bool{}
	for _, template := range m.Object.At("spec").Items("volumeClaimTemplates") {
		templates[template.At("metadata").Text("name")] = true
	}
	for _, volume := range spec.Items("volumes") {
		if templates[volume.Text("name")] { // the template's claim takes its place
			continue
		}
		for _, source := range append(volume.At("projected").Items("sources"), volume) {
			needFiles(a, m, "Secret", source.At("secret"), subPaths[volume.Text("name")])
			needFiles(a, m, "ConfigMap", source.At("configMap"), subPaths[volume.Text("name")])
		}
		delete(subPaths, volume.Text("name"))
		needClaim(a, m, volume.At("persistentVolumeClaim").Text("claimName"))
	}
	needTemplateVolumes(a, m)
}

// need returns the object of that kind and name in a namespace. If there is none, it adds this one for a user of it.
func need(a *manifests.App, user *manifests.Manifest, namespace string, object manifests.Mapping, name string) (m *manifests.Manifest, added bool) {
	object["metadata"] = map[string]any{"name": name}
	m = manifests.NewManifest(object)
	m.Namespace, m.StandIn = namespace, true
	if existing := a.ByIdentity[m.Identity]; existing != nil {
		return existing, false
	}
	a.Add(m)
	m.NoteChange("added, since %s needs it", user.Label)
	return m, true
}

// validName reports whether an object can have the name. For any other, the API server's word on the user's object is the answer.
func validName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func needAccount(a *manifests.App, user *manifests.Manifest, name string) {
	if validName(name) && name != "default" {
		need(a, user, user.Namespace, manifests.Mapping{"apiVersion": "v1", "kind": "ServiceAccount"}, name)
	}
}

func needClass(a *manifests.App, user *manifests.Manifest, class manifests.Mapping, name string) {
	if validName(name) {
		m, added := need(a, user, "", class, name)
		m.Fixture = m.Fixture || added
	}
}

// needFiles takes the subPaths of a volume's mounts for keys, unless the volume lists its keys or the object is the user's.
func needFiles(a *manifests.App, user *manifests.Manifest, kind string, source manifests.Mapping, subPaths []string) {
	var keys []string
	for _, item := range source.Items("items") {
		keys = append(keys, item.Text("key"))
	}
	if m := needKeys(a, user, kind, source, keys); m != nil && m.StandIn && keys == nil {
		needKeys(a, user, kind, source, subPaths)
	}
}

// needKeys makes sure of the Secret or ConfigMap that a reference names, and returns it. An optional one needs nothing.
func needKeys(a *manifests.App, user *manifests.Manifest, kind string, reference manifests.Mapping, keys []string) *manifests.Manifest {
	name := cmp.Or(reference.Text("name"), reference.Text("secretName"))
	if name == "" || !validName(name) || reference["optional"] == true || kind == "ConfigMap" && name == "kube-root-ca.crt" {
		return nil
	}
	m, _ := need(a, user, user.Namespace, manifests.Mapping{"apiVersion": "v1", "kind": kind}, name)
	if m.Object["type"] == "kubernetes.io/service-account-token" { // a controller fills it
		return m
	}
	for _, key := range keys {
		has := m.Object.At("data")[key] != nil || m.Object.At("stringData")[key] != nil || m.Object.At("binaryData")[key] != nil
		if !has && len(validation.IsConfigMapKey(key)) == 0 {
			// A longer value would be taken for a secret, and hidden wherever the reports have the same text.
			m.Object.Ensure(map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind])[key] = "x"
			m.NoteChange("added the key %s", key)
		}
	}
	return m
}

func needClaim(a *manifests.App, user *manifests.Manifest, name string) {
	if !validName(name) {
		return
	}
	claim, _ := need(a, user, user.Namespace, manifests.Mapping{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": map[string]any{
		"accessModes": []any{"ReadWriteMany"}, "resources": map[string]any{"requests": map[string]any{"storage": "1Mi"}},
	}}, name)
	addVolume(a, claim, claim.Object.At("spec"), name)
}

// needTemplateVolumes adds a volume for each claim that a StatefulSet will make.
func needTemplateVolumes(a *manifests.App, m *manifests.Manifest) {
	spec := m.Object.At("spec")
	for _, template := range spec.Items("volumeClaimTemplates") {
		// A gate that is off can make the ordinals start at 0 after all.
		for _, start := range []int64{0, spec.At("ordinals").Number("start", 0)} {
			for i := range m.Pods() {
				name := fmt.Sprintf("%s-%s-%d", template.At("metadata").Text("name"), m.Name, start+i)
				if claim := a.ByIdentity[manifests.Identity{Kind: "PersistentVolumeClaim", Namespace: m.Namespace, Name: name}]; claim != nil {
					addVolume(a, claim, claim.Object.At("spec"), name)
				} else {
					addVolume(a, m, template.At("spec"), name)
				}
			}
		}
	}
}

// addVolume reserves a folder of the node for a claim, in each case. Such a
// volume binds whatever the claim's class, selector and data source.
func addVolume(a *manifests.App, user *manifests.Manifest, claim manifests.Mapping, claimName string) {
	// It has the claim's namespace, so that the claim's check creates it.
	id := manifests.Identity{Kind: "PersistentVolume", Namespace: user.Namespace, Name: claimName}
	if a.ByIdentity[id] != nil || claim == nil {
		return
	}
	user.Remove(claim, "that volume is not here", "volumeName")
	user.Remove(claim, "only a CSI driver's volume can have one", "volumeAttributesClassName")
	if claim["volumeMode"] == "Block" {
		user.Remove(claim, "the node has no block devices", "volumeMode")
	}
	volume := &manifests.Manifest{Identity: id, Label: "PersistentVolume/" + claimName, StandIn: true}
	a.Add(volume)
	volume.Object = manifests.Mapping{
		"apiVersion": "v1", "kind": "PersistentVolume", "metadata": map[string]any{"name": manifests.PerCase("${ns}-" + volume.Key)},
		"spec": map[string]any{
			"accessModes": claim["accessModes"], "capacity": map[string]any{"storage": claim.At("resources", "requests")["storage"]},
			"storageClassName": claim["storageClassName"],
			"claimRef":         map[string]any{"namespace": manifests.PerCase("${ns}"), "name": claimName},
			"hostPath":         map[string]any{"path": manifests.PerCase("/tmp/gatematrix-${ns}-" + volume.Key), "type": "DirectoryOrCreate"},
		},
	}
	volume.NoteChange("added as a folder of the node, for the claim of that name")
}
