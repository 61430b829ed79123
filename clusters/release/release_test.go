package release

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// program stands in for a binary, of which the finder only ever asks the version.
func program(version string) string { return "#!/bin/sh\necho Kubernetes v" + version + "\n" }

// mirror serves release 1.33.4 on loopback.
type mirror struct {
	requests atomic.Int32
	// override, if set, answers in place of the mirror for paths with its suffix.
	override atomic.Pointer[override]
}

type override struct {
	suffix  string
	handler http.HandlerFunc
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.requests.Add(1)
	switch s := m.override.Load(); {
	case s != nil && strings.HasSuffix(r.URL.Path, s.suffix):
		s.handler(w, r)
	case path.Dir(r.URL.Path) != "/release/v1.33.4/bin/linux/"+runtime.GOARCH:
		http.NotFound(w, r)
	case path.Ext(r.URL.Path) == ".sha256":
		fmt.Fprintf(w, "%x  file\n", sha256.Sum256([]byte(program("1.33.4"))))
	default:
		fmt.Fprint(w, program("1.33.4"))
	}
}

// setUp returns a finder that can reach only its own mirror, and no conda client.
func setUp(t *testing.T) (Finder, *mirror) {
	m := &mirror{}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	t.Setenv("PATH", t.TempDir())
	t.Setenv("GATEMATRIX_MIRROR", server.URL+"/release/")
	t.Setenv("GATEMATRIX_CACHE", t.TempDir())
	return Finder{}, m
}

func cachedFolders(t *testing.T) []string {
	root, err := Finder{}.cacheRoot()
	require.NoError(t, err)
	entries, err := os.ReadDir(root)
	require.NoError(t, err)
	var names []string
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func build(t *testing.T, version string, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(program(version)), 0o755))
	}
	return dir
}

func TestDownloadsOnceAndMendsADamagedCache(t *testing.T) {
	f, m := setUp(t)
	var progress bytes.Buffer
	f.Progress = &progress
	dir, exact, err := f.Find(t.Context(), "v1.33.4")
	require.NoError(t, err)
	assert.Equal(t, "1.33.4", exact)
	assert.Empty(t, missing(dir))
	assert.Contains(t, progress.String(), "Downloading Kubernetes 1.33.4 from http://127.0.0.1")
	assert.NotContains(t, progress.String(), "\r")

	again, _, err := f.Find(t.Context(), "1.33.4")
	require.NoError(t, err)
	assert.Equal(t, dir, again)
	assert.EqualValues(t, 8, m.requests.Load())

	require.NoError(t, os.Remove(filepath.Join(dir, "kubelet")))
	require.NoError(t, os.MkdirAll(dir+".partial/download/kubelet", 0o755), "as a killed run leaves it")
	_, _, err = f.Find(t.Context(), "1.33.4")
	require.NoError(t, err)
	assert.Empty(t, missing(dir))
	assert.Equal(t, []string{"1.33.4"}, cachedFolders(t))
}

func TestABadDownloadLeavesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		override
		want string
	}{
		"cut off": {override{"kubelet", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "#!")
		}}, "unexpected EOF"},
		"changed":      {override{"kubelet", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "other") }}, "but the published one is"},
		"login page":   {override{"kubelet.sha256", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }}, "no SHA-256 sum"},
		"no checksum":  {override{"kubelet.sha256", http.NotFound}, "its checksum: 404"},
		"server error": {override{"kubelet", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }}, "502"},
	} {
		t.Run(name, func(t *testing.T) {
			f, m := setUp(t)
			m.override.Store(&test.override)
			_, _, err := f.Find(t.Context(), "1.33.4")
			require.ErrorContains(t, err, test.want)
			assert.ErrorContains(t, err, "/kubelet")
			assert.Empty(t, cachedFolders(t))

			m.override.Store(nil)
			_, _, err = f.Find(t.Context(), "1.33.4")
			assert.NoError(t, err)
		})
	}
}

func TestAStalledDownloadEnds(t *testing.T) {
	f, m := setUp(t)
	defer func(limit time.Duration) { stallLimit = limit }(stallLimit)
	stallLimit = 50 * time.Millisecond
	m.override.Store(&override{"", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	_, _, err := f.Find(t.Context(), "1.33.4")
	assert.ErrorContains(t, err, "sent nothing")
}

func TestACancelledDownloadLeavesNothing(t *testing.T) {
	f, m := setUp(t)
	ctx, cancel := context.WithCancel(t.Context())
	m.override.Store(&override{"kubelet", func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}})
	_, _, err := f.Find(ctx, "1.33.4")
	assert.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, cachedFolders(t))
}

func TestRunsAtOnceShareOneDownload(t *testing.T) {
	f, m := setUp(t)
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			dir, _, err := f.Find(t.Context(), "1.33.4")
			assert.Empty(t, missing(dir))
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.EqualValues(t, 8, m.requests.Load())
}

func TestAMirrorsPasswordIsNeverShown(t *testing.T) {
	f, _ := setUp(t)
	var progress bytes.Buffer
	f.Progress, f.Mirror = &progress, strings.Replace(os.Getenv("GATEMATRIX_MIRROR"), "//", "//me:hunter2@", 1)
	_, _, err := f.Find(t.Context(), "1.99.0")
	require.ErrorContains(t, err, "check that this release exists")
	assert.NotContains(t, err.Error()+progress.String(), "hunter2")
}

func TestOwnBuild(t *testing.T) {
	f, m := setUp(t)
	const own = "1.37.0-alpha.1.25+0123abc-dirty"
	f.BinDir = build(t, own, servers...)
	for _, version := range []string{"", own, "v" + own} {
		dir, exact, err := f.Find(t.Context(), version)
		require.NoError(t, err)
		assert.Equal(t, []string{f.BinDir, own}, []string{dir, exact})
	}
	assert.Zero(t, m.requests.Load())

	dir, exact, err := f.Find(t.Context(), "1.33.4")
	require.NoError(t, err)
	assert.NotEqual(t, f.BinDir, dir)
	assert.Equal(t, "1.33.4", exact)
}

func TestBadInput(t *testing.T) {
	_, m := setUp(t)
	for _, test := range []struct {
		finder        Finder
		version, want string
	}{
		{Finder{}, "1.33", "give all three numbers"},
		{Finder{}, "../1.33.4", "not a Kubernetes release"},
		{Finder{Mirror: "mirror"}, "1.33.4", "not an http or https URL"},
		{Finder{BinDir: filepath.Join(t.TempDir(), "none")}, "", "no such file"},
		{Finder{BinDir: build(t, "1.33.4", "kube-apiserver", "kube-scheduler")}, "", "no executable kube-controller-manager, kubelet"},
		{Finder{BinDir: build(t, "0.0.0-master", servers...)}, "", "stamps the real one"},
		{Finder{BinDir: build(t, "ery odd", servers...)}, "", "printed no Kubernetes version"},
	} {
		_, _, err := test.finder.Find(t.Context(), test.version)
		assert.ErrorContains(t, err, test.want)
	}
	assert.Zero(t, m.requests.Load())
}

// installClient puts a micromamba on PATH that installs the given folder as bin,
// or fails for the package refuse. It returns the file that logs its arguments.
func installClient(t *testing.T, folder, refuse string) string {
	log := filepath.Join(t.TempDir(), "log")
	script := fmt.Sprintf(`#!/bin/sh
PATH=/usr/bin:/bin
echo "$@" >>'%s'
case "$*" in *%s*) echo nothing provides it; exit 1;; esac
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2" && cp -R '%s' "$2/bin"
`, log, refuse, folder)
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("PATH"), "micromamba"), []byte(script), 0o755))
	return log
}

func TestCondaForgeComesBeforeDownloads(t *testing.T) {
	f, m := setUp(t)
	log := installClient(t, build(t, "1.33.4", append([]string{"kubectl", "kube-proxy"}, servers...)...), "no-package")
	dir, _, err := f.Find(t.Context(), "")
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(dir, "kubectl"))
	assert.NoFileExists(t, filepath.Join(dir, "kube-proxy"))
	assert.Zero(t, m.requests.Load())
	args, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Contains(t, string(args), "--override-channels --channel conda-forge kubernetes-server==1.33.4")
}

func TestWhatCondaForgeLacks(t *testing.T) {
	for name, test := range map[string]struct {
		folder, refuse, says string
		requests             int32
	}{
		"kubectl":     {build(t, "1.33.4", servers...), "kubernetes-client", "Fetching", 0},
		"the release": {t.TempDir(), "kubernetes-server", "nothing provides it", 8},
		"a kubelet":   {build(t, "1.33.4", servers[:3]...), "no-package", "lacks kubelet", 8},
		"the version": {build(t, "1.33.40", servers...), "no-package", "reports the version 1.33.40", 8},
	} {
		t.Run(name, func(t *testing.T) {
			f, m := setUp(t)
			var progress bytes.Buffer
			f.Progress = &progress
			installClient(t, test.folder, test.refuse)
			dir, _, err := f.Find(t.Context(), "1.33.4")
			require.NoError(t, err)
			assert.Empty(t, missing(dir))
			assert.Contains(t, progress.String(), test.says)
			assert.Equal(t, test.requests, m.requests.Load())
		})
	}
}
