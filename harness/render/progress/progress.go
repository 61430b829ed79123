// Package progress shows a run on a terminal or in a log while it goes on.
package progress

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
	"github.com/gatematrix/gatematrix/harness/internal/summary"
	"github.com/gatematrix/gatematrix/harness/render"
	"github.com/gatematrix/gatematrix/harness/report"
	"github.com/gatematrix/gatematrix/internal/textutil"
)

// Display shows a run as it goes. Each finished case gets a line. So does each
// step of a cluster in a log, while a terminal shows those in a block that it redraws.
type Display struct {
	Started time.Time

	// screen erases the block at the start of each write.
	screen *cupwriter.Writer
	color  bool
	// out is the folder that the paths of logs start at.
	out string
	// size is the terminal's, or zeros for plain lines.
	size    func() (width, height int)
	stopped chan struct{}

	mu          sync.Mutex
	activities  map[clusterKey]string
	done, total int
	// shown holds the causes that were printed, by scenario and release.
	shown map[[3]string]bool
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

// New starts a display on w. The paths of logs start at the folder out.
func New(ctx context.Context, w io.Writer, out string) *Display {
	p := &Display{
		screen: cupwriter.New(w, true), color: render.WantsColor(w), out: out, Started: time.Now(),
		stopped: make(chan struct{}), activities: map[clusterKey]string{}, shown: map[[3]string]bool{},
		size: func() (int, int) { return render.TerminalSize(w) },
	}
	// Some CI systems give a job a terminal, but keep all that is drawn on it.
	if ci := os.Getenv("CI"); ci != "" && ci != "false" {
		p.size = func() (int, int) { return 0, 0 }
	}
	go p.watch(ctx.Done())
	return p
}

// watch keeps the clock going, and answers Ctrl-C at once.
func (p *Display) watch(interrupt <-chan struct{}) {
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

// Update shows one event.
func (p *Display) Update(e harness.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = e.Done, e.Total
	key := clusterKey{e.Scenario, e.Release, e.Cluster}
	var lines []string
	switch width, _ := p.size(); {
	case e.Case != nil:
		verdict := render.Paint(p.color, e.Case.Verdict, fmt.Sprintf("%-5s", render.VerdictWord(e.Case.Verdict)))
		lines = append(lines, fmt.Sprintf("%s %s  %d/%d", verdict, textutil.OneLine(e.Scenario+" "+e.Release+"  "+e.Case.ID), e.Done, e.Total))
		// After the last case the report follows at once.
		if e.Done < e.Total {
			lines = append(lines, p.failures(e, e.Case)...)
		}
	case e.Unconfirmed != nil:
		lines = p.failures(e, e.Unconfirmed)
		if len(lines) == 0 {
			lines = []string{textutil.OneLine(unconfirmed + e.Scenario + "  " + e.Unconfirmed.ID + "  as above")}
		}
	case e.Activity == "":
		delete(p.activities, key)
	case e.Activity != p.activities[key]:
		p.activities[key] = e.Activity
		if width == 0 {
			lines = append(lines, "      "+p.activity(key))
		}
	}
	p.draw(lines)
}

// failures returns the lines that show a case's failures and errors in full. It leaves out a cause that
// was shown before, so that one mistake is not printed for every case.
func (p *Display) failures(e harness.Event, c *report.Case) []string {
	s := &report.Scenario{Name: e.Scenario, Kubernetes: e.Release, File: e.File, Cases: []report.Case{*c}}
	var lines []string
	for _, g := range summary.GroupResults(summary.AllResults(s, report.Fail, report.Error), summary.ByCause) {
		key := [3]string{s.Name, s.Kubernetes, summary.ByCause(g.CaseResult)}
		if p.shown[key] || len(g.Details()) == 0 {
			continue
		}
		p.shown[key] = true
		heading := g.Heading()
		if c == e.Unconfirmed && g.Verdict == report.Fail {
			heading = unconfirmed + g.Location()
		}
		lines = slices.Concat(lines, []string{heading}, g.FullText(p.out))
	}
	return lines
}

// unconfirmed marks a failure on a shared cluster. The case may still pass on a cluster of its own.
const unconfirmed = "FAIL (unconfirmed)  "

// Stop removes the block for good. It may be called more than once.
func (p *Display) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.isStopped() {
		_ = p.screen.Flush(0)
		close(p.stopped)
	}
}

func (p *Display) isStopped() bool {
	select {
	case <-p.stopped:
		return true
	default:
		return false
	}
}

// draw prints lines that stay, of which the first has the time, and below them the block.
// A failed write is ignored: the run goes on without its progress.
func (p *Display) draw(lines []string) {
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
		fmt.Fprintf(p.screen, "%6s  %s\n", clock, textutil.EscapeWorkflowCommands(line))
		clock = ""
	}
	for _, row := range block {
		// A row that wraps would throw off the count of lines to erase.
		fmt.Fprintln(p.screen, clip(row, width-1))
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

func (p *Display) block(height int) []string {
	keys := slices.SortedFunc(maps.Keys(p.activities), func(a, b clusterKey) int {
		return cmp.Or(cmp.Compare(a.scenario, b.scenario), cmp.Compare(a.release, b.release), a.number-b.number)
	})
	clusters := len(keys)
	if keys[0].scenario == "" {
		clusters--
	}
	rows := []string{fmt.Sprintf("%6s  %d of %s done, on %s", p.clock(), p.done, textutil.Count(p.total, "case"), textutil.Count(clusters, "cluster"))}
	for _, key := range keys[:min(len(keys), max(height-2, 0))] {
		rows = append(rows, "  "+p.activity(key))
	}
	return rows
}

func (p *Display) activity(key clusterKey) string {
	return strings.ReplaceAll(textutil.OneLine(key.String()+": "+p.activities[key]), "\t", " ")
}

func (p *Display) clock() string {
	seconds := int(time.Since(p.Started).Seconds())
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}
