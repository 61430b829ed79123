package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/clusters/local"
)

// TestMain also puts this binary on PATH as "gatematrix".
func TestMain(m *testing.M) {
	local.Main()
	testscript.Main(m, map[string]func(){"gatematrix": main})
}

// TestScripts runs the command lines that need no cluster. They find no program
// but gatematrix and what they put in bin, and no release.
func TestScripts(t *testing.T) {
	mirror := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(mirror.Close)
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("testdata", "script"),
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.SplitList(env.Getenv("PATH"))[0]+string(os.PathListSeparator)+filepath.Join(env.WorkDir, "bin"))
			env.Setenv("GATEMATRIX_CACHE", filepath.Join(env.WorkDir, "cache"))
			env.Setenv("GORACE", "atexit_sleep_ms=0") // Under the race detector, each command would sleep for a second.
			env.Setenv("GATEMATRIX_MIRROR", mirror.URL)
			env.Setenv("GATEMATRIX_NODE_REPOSITORY", mirror.Listener.Addr().String()+"/node")
			return os.CopyFS(env.WorkDir, os.DirFS(filepath.Join("testdata", "files")))
		},
	})
}

// scriptExits is "exits CODE PROGRAM ARG...".
func scriptExits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code := 0
	var exited *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exited) {
		code = exited.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

func TestNoFaultOrInterruptEndsInAPass(t *testing.T) {
	fault := errors.New("disk full")
	assert.Equal(t, &exit{0, nil}, conclude(0, false, nil))
	assert.Equal(t, &exit{exitError, fault}, conclude(0, false, fault))
	assert.Equal(t, &exit{exitFail, fault}, conclude(exitFail, false, fault))
	assert.Equal(t, &exit{exitUsage, usage(fault)}, conclude(0, false, usage(fault)))
	assert.Equal(t, &exit{exitInterrupted, nil}, conclude(0, true, nil))
}
