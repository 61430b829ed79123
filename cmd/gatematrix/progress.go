package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rivo/uniseg"
	"github.com/vbauerster/cupwriter"

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/report"
)

// progress shows a run as it goes. Each finished case gets a line. So does each
// step of a cluster in a log, while a terminal shows those in a block that it redraws.
type progress struct {
	// screen erases the block at the start of each write.
	screen *cupwriter.Writer
	color  bool
	// out is the folder that the paths of logs start at.
	out string
	// size is the terminal's, or zeros for plain lines.
	size    func() (width, height int)
	started time.Time
	stopped chan struct{}

	mu          sync.Mutex
	activities  map[clusterKey]string
	done, total int
	failures    report.Live
}

type clusterKey struct {
	scenario, release string
	number            int
}

func (k clusterKey) String() string {
	if k.scenario == "" {
		return "the run"
	}
	if k.number == 0 {
		return k.scenario + " " + k.release
	}
	return fmt.Sprintf("%s %s cluster %d", k.scenario, k.release, k.number)
}

func newProgress(ctx context.Context, w io.Writer) *progress {
	p := &progress{
		screen: cupwriter.New(w, true), color: wantsColor(w), started: time.Now(),
		stopped: make(chan struct{}), activities: map[clusterKey]string{},
		size: func() (int, int) { return terminalSize(w) },
	}
	// Some CI systems give a job a terminal, but keep all that is drawn on it.
	if ci := os.Getenv("CI"); ci != "" && ci != "false" {
		p.size = func() (int, int) { return 0, 0 }
	}
	go p.watch(ctx.Done())
	return p
}

// watch keeps the clock going, and answers Ctrl-C at once.
func (p *progress) watch(interrupt <-chan struct{}) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		var lines []string
		select {
		case <-p.stopped:
			return
		case <-interrupt:
			lines, interrupt = []string{"Interrupted: finishing up and removing the clusters"}, nil
		case <-ticker.C:
		}
		p.mu.Lock()
		p.draw(lines)
		p.mu.Unlock()
	}
}

func (p *progress) update(e harness.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = e.Done, e.Total
	key := clusterKey{e.Scenario, e.Release, e.Cluster}
	var lines []string
	switch width, _ := p.size(); {
	case e.Case != nil:
		lines = append(lines, fmt.Sprintf("%s %s  %d/%d", p.verdict(e.Case.Verdict), printable(e.Scenario+" "+e.Release+"  "+e.Case.ID), e.Done, e.Total))
		// After the last case the report follows at once.
		if e.Done < e.Total {
			lines = append(lines, p.failures.Failures(scenarioOf(e), *e.Case, p.out, false)...)
		}
	case e.Unconfirmed != nil:
		lines = p.failures.Failures(scenarioOf(e), *e.Unconfirmed, p.out, true)
		if len(lines) == 0 {
			lines = []string{printable("FAIL (unconfirmed)  " + e.Scenario + "  " + e.Unconfirmed.ID + "  as above")}
		}
	case e.Activity == "":
		delete(p.activities, key)
	case e.Activity != p.activities[key]:
		p.activities[key] = e.Activity
		if width == 0 {
			lines = append(lines, printable(fmt.Sprintf("      %s: %s", key, e.Activity)))
		}
	}
	p.draw(lines)
}

func scenarioOf(e harness.Event) report.Scenario {
	return report.Scenario{Name: e.Scenario, Kubernetes: e.Release, File: e.File}
}

// stop removes the block for good. It may be called more than once.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.isStopped() {
		_ = p.screen.Flush(0)
		close(p.stopped)
	}
}

func (p *progress) isStopped() bool {
	select {
	case <-p.stopped:
		return true
	default:
		return false
	}
}

// draw prints lines that stay, of which the first has the time, and below them the block.
// Nobody is told of a failed write: the run goes on without its progress.
func (p *progress) draw(lines []string) {
	if p.isStopped() {
		return
	}
	width, height := p.size()
	var block []string
	if width > 0 && len(p.activities) > 0 {
		block = p.block(height)
		// Ctrl-C's echo moves the cursor along the line.
		p.screen.WriteString("\r")
	}
	clock := p.clock()
	for _, line := range lines {
		fmt.Fprintf(p.screen, "%6s  %s\n", clock, line)
		clock = ""
	}
	for _, row := range block {
		// A row that wraps would throw off the count of lines to erase.
		fmt.Fprintln(p.screen, clip(printable(row), width-1))
	}
	if p.screen.Flush(len(block)) != nil {
		p.screen.Reset()
	}
}

// clip keeps as much of text as fits so many columns of a terminal.
func clip(text string, columns int) string {
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		if columns -= characters.Width(); columns < 0 {
			start, _ := characters.Positions()
			return text[:start]
		}
	}
	return text
}

func (p *progress) block(height int) []string {
	keys := slices.SortedFunc(maps.Keys(p.activities), func(a, b clusterKey) int {
		return cmp.Or(cmp.Compare(a.scenario, b.scenario), cmp.Compare(a.release, b.release), a.number-b.number)
	})
	clusters := len(keys)
	if keys[0].scenario == "" {
		clusters--
	}
	rows := []string{fmt.Sprintf("%6s  %d of %s done, on %s", p.clock(), p.done, count(p.total, "case"), count(clusters, "cluster"))}
	for _, key := range keys[:min(len(keys), max(height-2, 0))] {
		rows = append(rows, fmt.Sprintf("  %s: %s", key, p.activities[key]))
	}
	return rows
}

func (p *progress) clock() string {
	seconds := int(time.Since(p.started).Seconds())
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

var verdictColors = map[report.Verdict]string{
	report.Pass: "32", report.Fail: "1;31", report.Known: "33", report.Skip: "2", report.Error: "1;35",
}

func (p *progress) verdict(v report.Verdict) string {
	word := fmt.Sprintf("%-5s", v)
	if v == report.Fail || v == report.Error {
		word = strings.ToUpper(word)
	}
	if !p.color {
		return word
	}
	return "\x1b[" + verdictColors[v] + "m" + word + "\x1b[0m"
}
