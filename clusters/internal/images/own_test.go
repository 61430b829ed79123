package images

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
)

// bundled returns the configuration of an own image, as a node would get it.
func bundled(t *testing.T, own clusters.Image) (*v1.ConfigFile, error) {
	t.Helper()
	own.Name = "own"
	path := filepath.Join(t.TempDir(), "images.tar")
	if err := new(Bundler).Write(t.Context(), path, BusyBox{Architecture: runtime.GOARCH}, []clusters.Image{own}); err != nil {
		return nil, err
	}
	tag, err := name.NewTag(clusters.ImageReference(own.Name))
	require.NoError(t, err)
	image, err := tarball.ImageFromPath(path, &tag)
	require.NoError(t, err)
	return image.ConfigFile()
}

func authored(t *testing.T, author, architecture string) v1.Image {
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture, Author: author})
	require.NoError(t, err)
	return image
}

func TestArchivesAndBadImages(t *testing.T) {
	dir := t.TempDir()
	for _, architecture := range []string{runtime.GOARCH, "mips"} {
		require.NoError(t, tarball.WriteToFile(filepath.Join(dir, architecture), name.MustParseReference("example.test/a:1"), authored(t, "saved", architecture)))
	}
	config, err := bundled(t, clusters.Image{Archive: filepath.Join(dir, runtime.GOARCH)})
	require.NoError(t, err)
	assert.Equal(t, "saved", config.Author)

	for want, image := range map[string]clusters.Image{
		"it is for linux/mips":   {Archive: filepath.Join(dir, "mips")},
		"no such file":           {Archive: filepath.Join(dir, "absent")},
		"is not a Linux program": {Program: filepath.Join(dir, "mips")},
		"not of the form":        {Pull: "https://me:hunter2@127.0.0.1/a"},
		"it needs an archive":    {},
	} {
		_, err := bundled(t, image)
		require.ErrorContains(t, err, want)
		assert.Regexp(t, "^image own: ", err.Error())
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestPullUsesCredentialsAndTheCache(t *testing.T) {
	images := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		images.ServeHTTP(w, r)
	}))
	defer server.Close()
	host, settings := strings.TrimPrefix(server.URL, "http://"), t.TempDir()
	t.Setenv("DOCKER_CONFIG", settings)
	t.Setenv("GATEMATRIX_CACHE", t.TempDir())
	logIn := func(password string) {
		config := fmt.Sprintf(`{"auths": {%q: {"username": "me", "password": %q}}}`, host, password)
		require.NoError(t, os.WriteFile(filepath.Join(settings, "config.json"), []byte(config), 0o600))
	}
	own := clusters.Image{Pull: host + "/driver:1"}
	publish := func(author string) {
		tag, err := name.NewTag(own.Pull)
		require.NoError(t, err)
		require.NoError(t, remote.Write(tag, authored(t, author, runtime.GOARCH), remote.WithAuth(&authn.Basic{Username: "me", Password: "hunter2"})))
	}
	pulled := func() string {
		config, err := bundled(t, own)
		require.NoError(t, err)
		return config.Author
	}

	publish("first")
	logIn("hunter3")
	_, err := bundled(t, own)
	require.ErrorContains(t, err, "401")
	assert.NotContains(t, err.Error(), "hunter")

	logIn("hunter2")
	assert.Equal(t, "first", pulled())
	publish("second")
	assert.Equal(t, "second", pulled(), "a tag that has moved is pulled again")
	logIn("expired")
	assert.Equal(t, "second", pulled(), "the cache serves when the registry does not")
}

func TestGoSourceBecomesTheEntryPoint(t *testing.T) {
	config, err := bundled(t, clusters.Image{GoSource: "package main\nfunc main() {}"})
	require.NoError(t, err)
	assert.Equal(t, []string{"/bin/own"}, config.Config.Entrypoint)

	_, err = bundled(t, clusters.Image{GoSource: "package main\nfunc main() { misspelt() }"})
	assert.ErrorContains(t, err, "main.go:2:15: undefined: misspelt")
}
