//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters/local"
	"github.com/gatematrix/gatematrix/harness/report"
)

// patience only keeps a broken test from hanging; nothing is measured against it.
const patience = 10 * time.Minute

// needCluster marks a test that runs on real clusters, beside the others.
func needCluster(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out tests on real clusters")
	}
	if err := local.Check(); err != nil && os.Getenv("CI") == "" {
		t.Skip(err)
	} else {
		require.NoError(t, err)
	}
	t.Parallel()
}

// process is a gatematrix command, with a temporary folder and an --out of its own.
type process struct {
	testing.TB
	cmd       *exec.Cmd
	temp, out string
	done      chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// start runs gatematrix on the local provider.
func start(tb testing.TB, args ...string) *process {
	tb.Helper()
	return startCommand(tb, exec.Command("gatematrix", append(args, "--provider", "local")...))
}

func startCommand(tb testing.TB, cmd *exec.Cmd) *process {
	tb.Helper()
	p := &process{TB: tb, cmd: cmd, temp: tb.TempDir(), out: tb.TempDir(), done: make(chan struct{})}
	cmd.Env = append(os.Environ(), "TMPDIR="+p.temp, "ARTIFACTS="+p.out, "GITHUB_STEP_SUMMARY=", "GITHUB_ACTIONS=")
	cmd.Stdout, cmd.Stderr = p, p
	require.NoError(tb, cmd.Start())
	go func() {
		_ = cmd.Wait() // the exit code is read from ProcessState
		close(p.done)
	}()
	tb.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it has usually ended
		<-p.done
		if tb.Failed() {
			tb.Log(p.printed())
		}
	})
	return p
}

func (p *process) until(what string, ok func() bool) {
	p.Helper()
	for deadline := time.After(patience); !ok(); {
		select {
		case <-deadline:
			p.Fatalf("gave up waiting for %s", what)
		case <-p.done:
			require.True(p, ok(), "it ended before %s", what)
			return
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// await returns the groups of the first match in its output.
func (p *process) await(pattern string) []string {
	p.Helper()
	re := regexp.MustCompile(pattern)
	p.until(pattern, func() bool { return re.MatchString(p.printed()) })
	return re.FindStringSubmatch(p.printed())
}

// exits waits for the exit code, and checks that nothing of the run is left.
func (p *process) exits(code int) *process {
	p.Helper()
	<-p.done
	require.Equal(p, code, p.cmd.ProcessState.ExitCode(), "the exit code")
	left, err := os.ReadDir(p.temp)
	require.NoError(p, err)
	assert.Empty(p, left, "temporary files")
	return p
}

func (p *process) report() *report.Report {
	p.Helper()
	r, err := report.Read(filepath.Join(p.out, "report.json"))
	require.NoError(p, err)
	return r
}

// written returns all that it has printed, and all its reports and logs.
func (p *process) written() string {
	p.Helper()
	all := p.printed()
	require.NoError(p, fs.WalkDir(os.DirFS(p.out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(p.out, name))
		all += string(data)
		return err
	}))
	return all
}

func verdicts(r *report.Report) map[string]report.Verdict {
	all := map[string]report.Verdict{}
	for _, s := range r.Scenarios {
		for _, c := range s.Cases {
			all[c.ID] = c.Verdict
		}
	}
	return all
}

// descendants maps the processes that it started, at any depth, to their program names.
func (p *process) descendants() map[int]string {
	found := map[int]string{}
	var descend func(pid int)
	descend = func(pid int) {
		for child, program := range children(pid) {
			found[child] = program
			descend(child)
		}
	}
	descend(p.cmd.Process.Pid)
	return found
}

// children returns the programs that a process has started itself, by their ids.
func children(pid int) map[int]string {
	found := map[int]string{}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		ids, _ := os.ReadFile(list) // a process may end at any time
		for word := range strings.FieldsSeq(string(ids)) {
			child, _ := strconv.Atoi(word)
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", child))
			program, _, _ := strings.Cut(string(line), "\x00")
			found[child] = filepath.Base(program)
		}
	}
	return found
}

// find waits until it has started a program other than the process not, and returns the id.
func (p *process) find(program string, not int) (pid int) {
	p.Helper()
	p.until(program, func() bool {
		for id, name := range p.descendants() {
			if name == program && id != not {
				pid = id
			}
		}
		return pid != 0
	})
	return pid
}

// awaitChecks waits until the first cluster's first check has begun its steps.
func (p *process) awaitChecks() {
	p.Helper()
	p.await(`phase 1 of \d+: .*: running checks`)
}

// edited writes a copy of a file with pairs of old and new text.
func edited(tb testing.TB, file string, pairs ...string) string {
	tb.Helper()
	data, err := os.ReadFile(file)
	require.NoError(tb, err)
	text := string(data)
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(tb, text, pairs[i])
		text = strings.ReplaceAll(text, pairs[i], pairs[i+1])
	}
	copied := filepath.Join(tb.TempDir(), filepath.Base(file))
	require.NoError(tb, os.WriteFile(copied, []byte(text), 0o600))
	return copied
}
