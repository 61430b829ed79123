package control

import (
	"maps"
	"runtime"
	"slices"
	"strconv"

	cliflag "k8s.io/component-base/cli/flag"
	"sigs.k8s.io/yaml"

	"github.com/gatematrix/gatematrix/clusters"
)

// GoRuntime is the environment that spares a Go program's CPU. A start is mostly
// allocation, so it collects less often; and with several clusters to a core,
// threads that spin in search of work only take from the others.
func GoRuntime() []string {
	return []string{"GOGC=400", "GOMAXPROCS=" + strconv.Itoa(max(1, runtime.GOMAXPROCS(0)/2))}
}

// Args lays settings over a provider's flags, which have no leading dashes, and
// returns the command line. Gates are merged with the provider's, never replace them.
func Args(defaults map[string]string, settings clusters.Settings) ([]string, error) {
	flags := map[string]string{}
	maps.Copy(flags, defaults)
	maps.Copy(flags, settings.Flags)

	gates := map[string]bool{}
	gateFlag := cliflag.NewMapStringBool(&gates)
	for _, list := range []string{defaults["feature-gates"], settings.Flags["feature-gates"]} {
		if err := gateFlag.Set(list); err != nil {
			return nil, err
		}
	}
	maps.Copy(gates, settings.Gates)
	if len(gates) > 0 {
		flags["feature-gates"] = gateFlag.String()
	}

	if len(settings.RuntimeConfig) > 0 {
		config := cliflag.ConfigurationMap{}
		if err := config.Set(flags["runtime-config"]); err != nil {
			return nil, err
		}
		maps.Copy(config, settings.RuntimeConfig)
		flags["runtime-config"] = config.String()
	}

	var args []string
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		args = append(args, "--"+name+"="+flags[name])
	}
	return args, nil
}

// KubeletConfig lays settings over a provider's kubelet configuration file. The
// gates are not in it: Args passes them, and the kubelet merges both.
func KubeletConfig(defaults []byte, settings clusters.Settings) ([]byte, error) {
	config := map[string]any{}
	if err := yaml.Unmarshal(defaults, &config); err != nil {
		return nil, err
	}
	gates, _ := config["featureGates"].(map[string]any)
	maps.Copy(config, settings.KubeletConfig)
	if more, ok := settings.KubeletConfig["featureGates"].(map[string]any); ok && gates != nil {
		maps.Copy(gates, more)
		config["featureGates"] = gates
	}
	return yaml.Marshal(config)
}
