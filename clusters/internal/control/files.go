package control

import (
	"fmt"
	"maps"
	"path"

	"github.com/gatematrix/gatematrix/clusters"
)

// placeFiles puts a component's Files in a folder of its node. It returns their
// contents by path, and the settings with that path wherever a flag's value or a
// string of the kubelet's configuration is a file's name.
func placeFiles(settings clusters.Settings, folder string) (clusters.Settings, map[string]string, error) {
	paths, files := map[string]string{}, map[string]string{}
	for name, content := range settings.Files {
		if name != path.Base(name) || name == "." || name == ".." || name == "/" {
			return settings, nil, fmt.Errorf("%q is not the name of a file", name)
		}
		paths[name] = path.Join(folder, name)
		files[paths[name]] = content
	}
	settings.Flags = maps.Clone(settings.Flags)
	for flag, value := range settings.Flags {
		if path, ok := paths[value]; ok {
			settings.Flags[flag] = path
		}
	}
	settings.KubeletConfig, _ = withPaths(settings.KubeletConfig, paths).(map[string]any)
	return settings, files, nil
}

// withPaths copies decoded YAML, with each string that is a key of paths replaced.
func withPaths(value any, paths map[string]string) any {
	switch value := value.(type) {
	case string:
		if path, ok := paths[value]; ok {
			return path
		}
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = withPaths(item, paths)
		}
		return list
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, item := range value {
			fields[key] = withPaths(item, paths)
		}
		return fields
	}
	return value
}
