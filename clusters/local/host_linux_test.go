package local

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/moby/sys/mountinfo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gatematrix/gatematrix/clusters"
)

func TestMatchHierarchies(t *testing.T) {
	v1 := []*mountinfo.Info{
		{Mountpoint: cgroupRoot, FSType: "tmpfs", Root: "/"},
		{Mountpoint: cgroupRoot + "/cpuset", FSType: "cgroup", VFSOptions: "rw,cpuset", Root: "/"},
		{Mountpoint: cgroupRoot + "/cpu,cpuacct", FSType: "cgroup", VFSOptions: "rw,cpu,cpuacct", Root: "/docker/a"},
		{Mountpoint: cgroupRoot + "/systemd", FSType: "cgroup", VFSOptions: "rw,xattr,name=systemd", Root: "/"},
		{Mountpoint: cgroupRoot + "/unified", FSType: "cgroup2", Root: "/"},
	}
	assert.Equal(t, []hierarchy{
		{cgroupRoot + "/cpu,cpuacct", "cpu,cpuacct", cgroupRoot + "/cpu,cpuacct/job"},
		{cgroupRoot + "/systemd", "name=systemd", cgroupRoot + "/systemd/a:b"},
		{cgroupRoot + "/unified", "", cgroupRoot + "/unified"},
	}, matchHierarchies("3:rdma:/\n2:cpu,cpuacct:/docker/a/job\n1:name=systemd:/a:b\n0::/\n", v1))

	v2 := []*mountinfo.Info{{Mountpoint: cgroupRoot, FSType: "cgroup2", Root: "/"}}
	for _, membership := range []string{"0::/run.scope\n", "0::/run.scope/" + processesCgroup + "\n"} {
		found := matchHierarchies(membership, v2)
		require.Equal(t, []hierarchy{{cgroupRoot, "", cgroupRoot + "/run.scope"}}, found)
		assert.True(t, found[0].unified())
	}
}

func TestAScopeStaysInTheCallersSlice(t *testing.T) {
	for cgroup, want := range map[string]string{
		"/user.slice/user-1000.slice/user@1000.service/app.slice/terminal.scope": "user-1000.slice",
		"/plain.slice/job.service": "plain.slice",
		"/init.scope":              "system.slice",
	} {
		assert.Equal(t, want, sliceOf(cgroupRoot+cgroup))
	}
}

func TestACgroupThatLacksAControllerIsRefused(t *testing.T) {
	cgroup := t.TempDir()
	given := filepath.Join(cgroup, "cgroup.controllers")
	require.NoError(t, os.WriteFile(given, []byte("cpuset memory\n"), 0o600))
	assert.ErrorContains(t, checkControllers(cgroup), "lacks the controllers cpu, pids")
	require.NoError(t, os.WriteFile(given, []byte("cpu memory pids\n"), 0o600))
	assert.NoError(t, checkControllers(cgroup))
}

func TestInotifyInstancesAreCounted(t *testing.T) {
	const opened = 8
	for range opened {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC)
		require.NoError(t, err)
		t.Cleanup(func() { _ = unix.Close(fd) })
	}
	assert.GreaterOrEqual(t, inotifyInUse(), opened)
	n, why := new(provider).MaxClusters(t.Context())
	assert.Positive(t, n)
	assert.Contains(t, why, "fs.inotify.max_user_instances")
}

func TestFilesThatSettingsName(t *testing.T) {
	dir := resolved(t.TempDir())
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.NoError(t, os.Symlink(file, link))
	assert.Equal(t, map[string]string{link: file, file: file}, namedFiles(clusters.Settings{
		Flags:         map[string]string{"link": link, "folder": dir, "absent": file + "2", "kernel": "/proc/version", "relative": "local.go"},
		KubeletConfig: map[string]any{"resolvConf": file, "maxPods": 3},
	}))
}

func TestCleanLeavesWhatIsNotADeadRun(t *testing.T) {
	temp, elsewhere := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	dead, starting := filepath.Join(temp, folderPrefix+"dead"), filepath.Join(temp, folderPrefix+"starting")
	noCgroup := filepath.Join(elsewhere, filepath.Base(dead))
	for _, dir := range []string{dead, starting, noCgroup} {
		require.NoError(t, os.Mkdir(dir, 0o700))
	}
	for _, dir := range []string{dead, elsewhere} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, cgroupList), []byte(noCgroup+"\n"), 0o600))
	}
	require.NoError(t, os.Symlink(elsewhere, filepath.Join(temp, folderPrefix+"link")))

	removed, err := Clean()
	require.NoError(t, err)
	assert.Equal(t, []string{dead}, removed)
	assert.DirExists(t, starting)
	assert.DirExists(t, noCgroup)
}

func TestNewNeedsMain(t *testing.T) {
	mainCalled.Store(false)
	defer mainCalled.Store(true)
	_, err := New(Options{})
	assert.ErrorContains(t, err, "call local.Main first")
}
