package probe

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/gatematrix/gatematrix/harness/internal/kube"
	"github.com/gatematrix/gatematrix/scenarios"
)

// manifest is one of the user's objects, made fit to create on any cluster.
type manifest struct {
	*unstructured.Unstructured
	// key names it in the scenario.
	key string
	// replaced says that a container got the workload image in place of its own.
	replaced bool
}

func (m manifest) String() string { return m.GetKind() + "/" + m.GetName() + m.GetGenerateName() }

var notInKey = regexp.MustCompile(`[^a-z0-9]+`)

// readManifests returns the objects of all files, those that others may need first.
func readManifests(o Options) ([]manifest, error) {
	var all []manifest
	for _, file := range o.Files {
		objects, err := decode(file)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if object.GetKind() == "Namespace" { // each case brings its own
				continue
			}
			m := manifest{Unstructured: object}
			if slices.ContainsFunc(all, func(other manifest) bool { return other.String() == m.String() && m.GetName() != "" }) {
				return nil, fmt.Errorf("%s: %s is there twice, and all objects go into one namespace", file.Name, m)
			}
			m.key = strings.Trim(notInKey.ReplaceAllString(strings.ToLower(m.String()), "-"), "-")
			if slices.ContainsFunc(all, func(other manifest) bool { return other.key == m.key }) {
				m.key += fmt.Sprint("-", len(all))
			}
			m.clean(o.RunCommands)
			all = append(all, m)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("the files hold no object to probe")
	}
	rank := func(m manifest) int {
		if scenarios.ClusterScoped(m.GetAPIVersion(), m.GetKind()) {
			return 0
		}
		return 1 + min(len(kube.PodSpecs(m.Object)), 1)
	}
	slices.SortStableFunc(all, func(a, b manifest) int { return rank(a) - rank(b) })
	return all, nil
}

func decode(file File) ([]*unstructured.Unstructured, error) {
	text := transform.NewReader(bytes.NewReader(file.Data), unicode.BOMOverride(transform.Nop))
	decoder := yaml.NewYAMLOrJSONDecoder(text, 4096)
	var objects []*unstructured.Unstructured
	for n := 1; ; n++ {
		var raw runtime.RawExtension
		var document any
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err == nil && len(raw.Raw) > 0 {
			err = json.Unmarshal(raw.Raw, &document)
		}
		if err == nil {
			objects, err = flatten(objects, document, "", "")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: document %d: %w", file.Name, n, err)
		}
	}
}

// flatten appends a document's objects. The items of a typed list, such as a PodList, take their kind from it.
func flatten(objects []*unstructured.Unstructured, document any, apiVersion, kind string) ([]*unstructured.Unstructured, error) {
	content, ok := document.(map[string]any)
	if document == nil {
		return objects, nil
	} else if !ok {
		return nil, errors.New("this is not a Kubernetes object: it must be a mapping with apiVersion and kind")
	}
	object := &unstructured.Unstructured{Object: content}
	if object.GetKind() == "" && kind != "" {
		object.SetAPIVersion(apiVersion)
		object.SetKind(kind)
	}
	switch itemKind, isList := strings.CutSuffix(object.GetKind(), "List"); {
	case object.GetAPIVersion() == "" || object.GetKind() == "":
		return nil, errors.New("apiVersion or kind is missing")
	case object.GetKind() == "Scenario" && strings.HasPrefix(object.GetAPIVersion(), "gatematrix/"):
		return nil, errors.New("this is a scenario: give it to `gatematrix run`")
	case isList && (object.IsList() || itemKind == ""):
		items, _ := content["items"].([]any)
		for i, item := range items {
			var err error
			if objects, err = flatten(objects, item, object.GetAPIVersion(), itemKind); err != nil {
				return nil, fmt.Errorf("item %d: %w", i+1, err)
			}
		}
		return objects, nil
	}
	return append(objects, object), nil
}

// clean removes what another cluster gave the object, and what ties it to that cluster.
func (m *manifest) clean(runCommands bool) {
	remove := func(path ...string) { unstructured.RemoveNestedField(m.Object, path...) }
	remove("status")
	for _, field := range []string{
		"namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "selfLink", "ownerReferences", "finalizers",
	} {
		remove("metadata", field)
	}
	remove("metadata", "annotations", v1LastApplied)
	remove("metadata", "annotations", "deployment.kubernetes.io/revision")
	if len(m.GetAnnotations()) == 0 {
		remove("metadata", "annotations")
	}
	if m.GetName() != "" {
		remove("metadata", "generateName")
	}
	switch m.GetKind() {
	case "Service":
		m.cleanService()
	case "PersistentVolumeClaim":
		remove("spec", "volumeName")
	case "Job":
		if manual, _, _ := unstructured.NestedBool(m.Object, "spec", "manualSelector"); !manual {
			remove("spec", "selector")
			for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
				remove("metadata", "labels", label)
				remove("spec", "template", "metadata", "labels", label)
			}
		}
	}
	for _, spec := range kube.PodSpecs(m.Object) {
		m.cleanPod(spec, runCommands)
	}
	m.disconnect()
}

const v1LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// cleanService drops the addresses and ports that are allocated cluster-wide, where cases would collide.
func (m *manifest) cleanService() {
	spec, _ := m.Object["spec"].(map[string]any)
	if spec["clusterIP"] != "None" {
		delete(spec, "clusterIP")
		delete(spec, "clusterIPs")
	}
	delete(spec, "healthCheckNodePort")
	ports, _ := spec["ports"].([]any)
	for _, item := range ports {
		port, _ := item.(map[string]any)
		delete(port, "nodePort")
	}
}

// cleanPod gives every container the workload image, since a test cluster may have
// no registry. What only the original image could run or answer goes with it.
func (m *manifest) cleanPod(spec map[string]any, runCommands bool) {
	for _, field := range []string{"nodeName", "priority", "ephemeralContainers"} {
		delete(spec, field)
	}
	dropTokens(spec, "volumes")
	inits, _ := spec["initContainers"].([]any)
	for i, container := range kube.Containers(spec) {
		dropTokens(container, "volumeMounts")
		delete(container, "image")
		delete(container, "imagePullPolicy")
		if !runCommands {
			m.replaced = true
			idle(container, i < len(inits) && container["restartPolicy"] != "Always")
		}
	}
	emptyForeignVolumes(spec)
}

// dropTokens removes the volumes, or their mounts, that admission added.
func dropTokens(parent map[string]any, field string) {
	list, _ := parent[field].([]any)
	parent[field] = slices.DeleteFunc(list, func(item any) bool {
		entry, _ := item.(map[string]any)
		name, _ := entry["name"].(string)
		return strings.HasPrefix(name, "kube-api-access-")
	})
	if kept, _ := parent[field].([]any); len(kept) == 0 {
		delete(parent, field)
	}
}
