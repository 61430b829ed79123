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

	"github.com/gatematrix/gatematrix/harness"
	"github.com/gatematrix/gatematrix/harness/report"
)

// progress shows a run as it goes. Each finished case gets a line. So does each
// step of a cluster in a log, while a terminal shows those in a block that it redraws.
type progress struct {
	w     io.Writer
	color bool
	// size is the terminal's, or zeros for plain lines.
	size    func() (width, height int)
	started time.Time
	stopped chan struct{}

	mu          sync.Mutex
	activities  map[clusterKey]string
	done, total int
	// drawn is the number of lines in the block on the screen.
	drawn int
}

type clusterKey struct {
	scenario, release string
	number            int
}

func (k clusterKey) String() string {
	return fmt.Sprintf("%s %s cluster %d", k.scenario, k.release, k.number)
}

func newProgress(ctx context.Context, w io.Writer) *progress {
	p := &progress{
		w: w, color: wantsColor(w), started: time.Now(),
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
		line := ""
		select {
		case <-p.stopped:
			return
		case <-interrupt:
			line, interrupt = "Interrupted: finishing up and removing the clusters", nil
		case <-ticker.C:
		}
		p.mu.Lock()
		p.draw(line)
		p.mu.Unlock()
	}
}

func (p *progress) update(e harness.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = e.Done, e.Total
	key := clusterKey{e.Scenario, e.Release, e.Cluster}
	line := ""
	switch width, _ := p.size(); {
	case e.Case != nil:
		line = fmt.Sprintf("%s %s  %d/%d", p.verdict(e.Case.Verdict), printable(e.Scenario+" "+e.Release+"  "+e.Case.ID), e.Done, e.Total)
	case e.Activity == "":
		delete(p.activities, key)
	case e.Activity != p.activities[key]:
		p.activities[key] = e.Activity
		if width == 0 {
			line = printable(fmt.Sprintf("      %s: %s", key, e.Activity))
		}
	}
	p.draw(line)
}

// stop removes the block for good. It may be called more than once.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.isStopped() {
		fmt.Fprint(p.w, p.erase())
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

// draw prints a line that stays, unless it is empty, and below it the block.
func (p *progress) draw(line string) {
	if p.isStopped() {
		return
	}
	text := p.erase()
	if line != "" {
		text += fmt.Sprintf("%6s  %s\n", p.clock(), line)
	}
	if width, height := p.size(); width > 0 && len(p.activities) > 0 {
		for _, row := range p.block(height) {
			// A row that wraps would throw off the count of lines to erase.
			runes := []rune(printable(row))
			text += string(runes[:min(len(runes), width-1)]) + "\n"
			p.drawn++
		}
	}
	if text != "" {
		fmt.Fprint(p.w, text)
	}
}

func (p *progress) erase() string {
	lines := p.drawn
	p.drawn = 0
	if lines == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", lines)
}

func (p *progress) block(height int) []string {
	keys := slices.SortedFunc(maps.Keys(p.activities), func(a, b clusterKey) int {
		return cmp.Or(cmp.Compare(a.scenario, b.scenario), cmp.Compare(a.release, b.release), a.number-b.number)
	})
	rows := []string{fmt.Sprintf("%6s  %d of %s done, on %s", p.clock(), p.done, count(p.total, "case"), count(len(keys), "cluster"))}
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
