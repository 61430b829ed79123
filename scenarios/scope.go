package scenarios

// ClusterScoped reports whether a kind is built in and has no namespace, so that
// a scenario which writes one must be exclusive.
func ClusterScoped(apiVersion, kindName string) bool {
	return kind{apiVersion: apiVersion, name: kindName}.clusterScoped()
}
