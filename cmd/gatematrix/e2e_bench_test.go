//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/harness/report"
)

// cost is what one command cost. CPU is in clock ticks.
type cost struct {
	seconds, ownCPU, machineCPU, ownMiB float64
	report                              *report.Report
}

// BenchmarkMatrix compares shared runs of three KEPs with a cluster per case, one
// at a time. The baseline is timed on one case of each KEP with two phases, and
// scaled to 25; the average case has 2.2, so that errs against us. A second
// baseline runs every case on a cluster of its own, as many at once as fit. It
// needs an otherwise idle machine. With GATEMATRIX_NODE_IMAGE set, it runs on kind.
func BenchmarkMatrix(b *testing.B) {
	keps := []string{"kep-3960", "kep-5067", "kep-3085"}
	const sample, cases = "apiserver=disable,kubelet=disable", 25
	measure(b, "warm", hook, "--case", "apiserver=on") // fetches the binaries
	for b.Loop() {
		all := measure(b, "three", keps...)
		one := measure(b, "one", keps[1])
		var baseline, baselineCPU float64
		for _, kep := range keps {
			alone := measure(b, "alone-"+kep, kep, "--case", sample, "--isolate", "--parallel", "1")
			baseline += alone.seconds * cases
			baselineCPU += alone.machineCPU * cases
			if kep == keps[1] {
				b.ReportMetric(alone.seconds*cases/one.seconds, "x-faster/one-kep")
				b.ReportMetric(alone.seconds, "s/two-phase-case")
			}
		}
		b.ReportMetric(baseline/all.seconds, "x-faster/three-keps")
		b.ReportMetric(all.machineCPU/baselineCPU, "of-baseline-CPU")
		isolated := measure(b, "isolated", append(keps, "--isolate")...)
		b.ReportMetric(isolated.seconds/all.seconds, "x-faster/than-parallel-clusters")
		b.ReportMetric(all.seconds, "s/three-keps")
		b.ReportMetric(one.seconds, "s/one-kep")
		b.ReportMetric(100*all.ownCPU/all.machineCPU, "harness-%CPU")
		b.ReportMetric(all.ownMiB, "harness-MiB")
		b.ReportMetric(0, "ns/op")
	}
}

// BenchmarkWatch compares the time from a save to its check's results with that of a cold run of the same two-phase case.
func BenchmarkWatch(b *testing.B) {
	text, err := os.ReadFile("../../scenarios/bundled/kep-5067-pod-generation.yaml")
	require.NoError(b, err)
	file := filepath.Join(b.TempDir(), "edited.yaml")
	args := []string{file, "--kubernetes", "1.33.4", "--case", "apiserver=disable,kubelet=disable"}
	for b.Loop() {
		require.NoError(b, os.WriteFile(file, text, 0o644))
		cold := measure(b, "cold", args...)
		p := start(b, append([]string{"run", "--watch"}, args...)...)
		p.await("Waiting for a save")
		saved := time.Now()
		require.NoError(b, os.WriteFile(file, bytes.Replace(text, []byte("within: 60s"), []byte("within: 61s"), 1), 0o644))
		p.await("(?s)Waiting for a save.*The steps held in 1 of 1 case")
		b.ReportMetric(time.Since(saved).Seconds()/cold.seconds, "of-a-cold-run/results")
		p.await("(?s)Waiting for a save.*Waiting for a save")
		b.ReportMetric(time.Since(saved).Seconds()/cold.seconds, "of-a-cold-run/verdict")
		b.ReportMetric(0, "ns/op")
	}
}

// BenchmarkSweepOfOneGate compares a sweep of one gate, which has a witness and no fault, with a cold run of a two-phase case.
func BenchmarkSweepOfOneGate(b *testing.B) {
	for b.Loop() {
		cold := measure(b, "cold", "kep-5067", "--kubernetes", "1.34.3", "--case", "apiserver=disable,kubelet=disable")
		began := time.Now()
		p := start(b, "sweep", "HPAConfigurableTolerance", "--kubernetes", "1.34.3")
		p.await("flipping and confirming")
		b.ReportMetric(time.Since(began).Seconds(), "s/before-the-first-case")
		p.exits(0)
		b.ReportMetric(time.Since(began).Seconds(), "s/sweep")
		b.ReportMetric(time.Since(began).Seconds()/cold.seconds, "cold-runs/sweep")
		b.ReportMetric(0, "ns/op")
	}
}

// measure runs gatematrix, and keeps its report under $ARTIFACTS if that is set.
func measure(b *testing.B, name string, args ...string) cost {
	b.Helper()
	provider := []string{"--provider", "local"}
	if image := os.Getenv("GATEMATRIX_NODE_IMAGE"); image != "" {
		provider = []string{"--provider", "kind", "--image", image}
	}
	var c cost
	began, busy := time.Now(), machineBusy(b)
	p := startCommand(b, exec.Command("gatematrix", slices.Concat([]string{"run"}, args, provider)...))
	ticks := map[int]float64{}
	for running := true; running; {
		// The harness is the command and each node's first process; etcd is left out.
		// Looking any deeper, at every thread of every cluster, would slow the run that is timed.
		own := []int{p.cmd.Process.Pid}
		for pid, program := range children(p.cmd.Process.Pid) {
			if program == "gatematrix-node" {
				own = append(own, pid)
			}
		}
		var mib float64
		for _, pid := range own {
			cpu, memory := spent(pid)
			ticks[pid] = max(ticks[pid], cpu)
			mib += memory
		}
		c.ownMiB = max(c.ownMiB, mib)
		select {
		case <-p.done:
			running = false
		case <-time.After(2 * time.Second):
		}
	}
	c.seconds, c.machineCPU, c.report = time.Since(began).Seconds(), machineBusy(b)-busy, p.report()
	for _, cpu := range ticks {
		c.ownCPU += cpu
	}
	if dir := os.Getenv("ARTIFACTS"); dir != "" {
		kept := filepath.Join(dir, "bench-"+provider[1], name)
		require.NoError(b, os.RemoveAll(kept))
		require.NoError(b, os.CopyFS(kept, os.DirFS(p.out)))
	}
	p.exits(0)
	b.Logf("%s: %.0f s, %.0f CPU-s, %+v", name, c.seconds, c.machineCPU/100, c.report.Stats)
	return c
}

// spent returns a process's CPU ticks and its share of resident memory, or zeros once it has ended.
func spent(pid int) (ticks, mib float64) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if _, rest, ok := strings.Cut(string(stat), ") "); ok {
		const user, system = 11, 12
		ticks = number(rest, user) + number(rest, system)
	}
	maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	if _, rest, ok := strings.Cut(string(maps), "\nPss:"); ok {
		mib = number(rest, 0) / 1024
	}
	return ticks, mib
}

func machineBusy(b *testing.B) float64 {
	b.Helper()
	stat, err := os.ReadFile("/proc/stat")
	require.NoError(b, err)
	var busy float64
	for _, column := range []int{1, 2, 3, 6, 7} { // user, nice, system, and the two kinds of interrupt
		busy += number(string(stat), column)
	}
	return busy
}

func number(text string, index int) float64 {
	value, _ := strconv.ParseFloat(strings.Fields(text)[index], 64)
	return value
}
