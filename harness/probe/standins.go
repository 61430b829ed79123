package probe

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation"
)

// supply adds a stand-in for each object that a workload's pods refer to and the files lack.
func (a *app) supply(m *manifest) {
	spec := m.podSpec()
	a.needAccount(m, cmp.Or(spec.text("serviceAccountName"), spec.text("serviceAccount")))
	if name := spec.text("priorityClassName"); name != "" && !builtInPriority(name) {
		a.needClass(m, tree{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "value": int64(0), "preemptionPolicy": spec["preemptionPolicy"]}, name)
	}
	if name := spec.text("runtimeClassName"); name != "" {
		a.needClass(m, tree{"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "handler": nodeRuntime}, name)
	}
	subPaths := map[string][]string{}
	for _, container := range m.containers() {
		for _, variable := range container.each("env") {
			for field, kind := range map[string]string{"secretKeyRef": "Secret", "configMapKeyRef": "ConfigMap"} {
				reference := variable.at("valueFrom", field)
				a.needKeys(m, kind, reference, []string{reference.text("key")})
			}
		}
		for _, source := range container.each("envFrom") {
			a.needKeys(m, "Secret", source.at("secretRef"), nil)
			a.needKeys(m, "ConfigMap", source.at("configMapRef"), nil)
		}
		for _, mount := range container.each("volumeMounts") {
			subPaths[mount.text("name")] = append(subPaths[mount.text("name")], mount.text("subPath"))
		}
	}
	templates := map[string]bool{}
	for _, template := range m.object.at("spec").each("volumeClaimTemplates") {
		templates[template.at("metadata").text("name")] = true
	}
	for _, volume := range spec.each("volumes") {
		if templates[volume.text("name")] { // the template's claim takes its place
			continue
		}
		for _, source := range append(volume.at("projected").each("sources"), volume) {
			a.needFiles(m, "Secret", source.at("secret"), subPaths[volume.text("name")])
			a.needFiles(m, "ConfigMap", source.at("configMap"), subPaths[volume.text("name")])
		}
		delete(subPaths, volume.text("name"))
		a.needClaim(m, volume.at("persistentVolumeClaim").text("claimName"))
	}
	a.needTemplateVolumes(m)
}

// need returns the object of that kind and name in a namespace. If there is none, it adds this one for a user of it.
func (a *app) need(user *manifest, namespace string, object tree, name string) (m *manifest, added bool) {
	object["metadata"] = map[string]any{"name": name}
	m = newManifest(object)
	m.namespace, m.standIn = namespace, true
	if existing := a.byIdentity[m.identity]; existing != nil {
		return existing, false
	}
	a.add(m)
	m.changed("added, since %s needs it", user.label)
	return m, true
}

// validName reports whether an object can have the name. For any other, the API server's word on the user's object is the answer.
func validName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

func (a *app) needAccount(user *manifest, name string) {
	if validName(name) && name != "default" {
		a.need(user, user.namespace, tree{"apiVersion": "v1", "kind": "ServiceAccount"}, name)
	}
}

func (a *app) needClass(user *manifest, class tree, name string) {
	if validName(name) {
		m, added := a.need(user, "", class, name)
		m.fixture = m.fixture || added
	}
}

// needFiles takes the subPaths of a volume's mounts for keys, unless the volume lists its keys or the object is the user's.
func (a *app) needFiles(user *manifest, kind string, source tree, subPaths []string) {
	var keys []string
	for _, item := range source.each("items") {
		keys = append(keys, item.text("key"))
	}
	if m := a.needKeys(user, kind, source, keys); m != nil && m.standIn && keys == nil {
		a.needKeys(user, kind, source, subPaths)
	}
}

// needKeys makes sure of the Secret or ConfigMap that a reference names, and returns it. An optional one needs nothing.
func (a *app) needKeys(user *manifest, kind string, reference tree, keys []string) *manifest {
	name := cmp.Or(reference.text("name"), reference.text("secretName"))
	if name == "" || !validName(name) || reference["optional"] == true || kind == "ConfigMap" && name == "kube-root-ca.crt" {
		return nil
	}
	m, _ := a.need(user, user.namespace, tree{"apiVersion": "v1", "kind": kind}, name)
	if m.object["type"] == "kubernetes.io/service-account-token" { // a controller fills it
		return m
	}
	for _, key := range keys {
		has := m.object.at("data")[key] != nil || m.object.at("stringData")[key] != nil || m.object.at("binaryData")[key] != nil
		if !has && len(validation.IsConfigMapKey(key)) == 0 {
			// A longer value would be taken for a secret, and hidden wherever the reports have the same text.
			m.object.made(map[string]string{"Secret": "stringData", "ConfigMap": "data"}[kind])[key] = "x"
			m.changed("added the key %s", key)
		}
	}
	return m
}

func (a *app) needClaim(user *manifest, name string) {
	if !validName(name) {
		return
	}
	claim, _ := a.need(user, user.namespace, tree{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": map[string]any{
		"accessModes": []any{"ReadWriteMany"}, "resources": map[string]any{"requests": map[string]any{"storage": "1Mi"}},
	}}, name)
	a.addVolume(claim, claim.object.at("spec"), name)
}

// needTemplateVolumes adds a volume for each claim that a StatefulSet will make.
func (a *app) needTemplateVolumes(m *manifest) {
	spec := m.object.at("spec")
	for _, template := range spec.each("volumeClaimTemplates") {
		// A gate that is off can make the ordinals start at 0 after all.
		for _, start := range []int64{0, spec.at("ordinals").number("start", 0)} {
			for i := range m.pods() {
				name := fmt.Sprintf("%s-%s-%d", template.at("metadata").text("name"), m.name, start+i)
				if claim := a.byIdentity[identity{"", "PersistentVolumeClaim", m.namespace, name}]; claim != nil {
					a.addVolume(claim, claim.object.at("spec"), name)
				} else {
					a.addVolume(m, template.at("spec"), name)
				}
			}
		}
	}
}

// addVolume reserves a folder of the node for a claim, in each case. Such a
// volume binds whatever the claim's class, selector and data source.
func (a *app) addVolume(user *manifest, claim tree, claimName string) {
	// It has the claim's namespace, so that the claim's check creates it.
	id := identity{kind: "PersistentVolume", namespace: user.namespace, name: claimName}
	if a.byIdentity[id] != nil || claim == nil {
		return
	}
	user.remove(claim, "that volume is not here", "volumeName")
	user.remove(claim, "only a CSI driver's volume can have one", "volumeAttributesClassName")
	if claim["volumeMode"] == "Block" {
		user.remove(claim, "the node has no block devices", "volumeMode")
	}
	volume := &manifest{identity: id, label: "PersistentVolume/" + claimName, standIn: true}
	a.add(volume)
	volume.object = tree{
		"apiVersion": "v1", "kind": "PersistentVolume", "metadata": map[string]any{"name": perCase("${ns}-" + volume.key)},
		"spec": map[string]any{
			"accessModes": claim["accessModes"], "capacity": map[string]any{"storage": claim.at("resources", "requests")["storage"]},
			"storageClassName": claim["storageClassName"],
			"claimRef":         map[string]any{"namespace": perCase("${ns}"), "name": claimName},
			"hostPath":         map[string]any{"path": perCase("/tmp/gatematrix-${ns}-" + volume.key), "type": "DirectoryOrCreate"},
		},
	}
	volume.changed("added as a folder of the node, for the claim of that name")
}
