package kube

// PodSpecs returns the pod specs in a manifest of any kind: the maps with a list
// of containers below "spec", at whatever depth templates put them.
func PodSpecs(manifest map[string]any) []map[string]any {
	var specs []map[string]any
	for key, value := range manifest {
		child, ok := value.(map[string]any)
		if !ok {
			continue
		}
		if _, has := child["containers"].([]any); has && key == "spec" {
			specs = append(specs, child)
		} else {
			specs = append(specs, PodSpecs(child)...)
		}
	}
	return specs
}

// Containers returns the containers of every sort in a pod spec.
func Containers(spec map[string]any) []map[string]any {
	var containers []map[string]any
	for _, key := range []string{"initContainers", "containers", "ephemeralContainers"} {
		list, _ := spec[key].([]any)
		for _, item := range list {
			if container, ok := item.(map[string]any); ok {
				containers = append(containers, container)
			}
		}
	}
	return containers
}
