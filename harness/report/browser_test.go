package report

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// program finds one of the names on PATH. Without it a test skips, but in CI it fails.
func program(t testing.TB, names ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short: needs %s", names[0])
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not on PATH", names[0])
	}
	t.Skipf("%s is not on PATH", names[0])
	return ""
}

func startBrowser(t testing.TB) *rod.Browser {
	// Not launcher.Leakless: it unpacks and runs a program of its own.
	l := launcher.New().Bin(program(t, "chromium", "chromium-browser", "google-chrome")).Leakless(false).NoSandbox(os.Geteuid() == 0)
	l.Set("disable-gpu").Set("disable-quic").Set("disable-background-networking").Set("disable-component-update").Set("disable-sync")
	l.Set("host-resolver-rules", "MAP * ~NOTFOUND")
	address, err := l.Launch()
	require.NoError(t, err)
	t.Cleanup(func() { l.Kill(); l.Cleanup() })
	browser := rod.New().ControlURL(address).NoDefaultDevice()
	require.NoError(t, browser.Connect())
	return browser
}

// tab is a page that fails its test on any console message, exception or request.
type tab struct {
	*rod.Page
	t testing.TB
}

func open(t testing.TB, browser *rod.Browser, file, fragment string) tab {
	page := browser.MustPage().Timeout(5 * time.Minute).WithPanic(func(err any) { t.Fatal(err) })
	var mu sync.Mutex
	var complaints []string
	complain := func(what ...any) {
		mu.Lock()
		defer mu.Unlock()
		complaints = append(complaints, fmt.Sprint(what...))
	}
	go page.EachEvent(
		func(e *proto.RuntimeConsoleAPICalled) { complain("console: ", e.Type) },
		func(e *proto.RuntimeExceptionThrown) {
			complain("exception: ", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.LogEntryAdded) { complain("log: ", e.Entry.Text) },
		func(e *proto.NetworkRequestWillBeSent) {
			if e.Request.URL != "file://"+file && e.Request.URL != "data:," {
				complain("request: ", e.Request.URL)
			}
		},
	)()
	t.Cleanup(func() {
		_ = page.Close()
		mu.Lock()
		defer mu.Unlock()
		assert.Empty(t, complaints)
	})
	page.MustSetViewport(1280, 900, 1, false).MustNavigate("file://" + file + fragment).MustElement("body[data-ready], .top .caveat:last-child")
	return tab{page, t}
}

// shows waits until so many elements are rendered for the selector.
func (p tab) shows(selector string, n int) {
	p.t.Helper()
	const counting = `(selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility()).length`
	if p.Timeout(30*time.Second).Wait(rod.Eval(`(selector, n) => (`+counting+`)(selector) === n`, selector, n)) != nil {
		require.Equal(p.t, n, p.MustEval(counting, selector).Int(), selector)
	}
}

func (p tab) focused() string {
	return p.MustEval(`() => document.activeElement.title`).Str()
}

const failingLink = "#kep-3960-sleep-action@1.33.4/" + failingID

func TestPageInChromium(t *testing.T) {
	browser := startBrowser(t)
	file := written(t, mixed(), "report.html")

	t.Run("a failing cell opens its timeline", func(t *testing.T) {
		p := open(t, browser, file, "")
		assert.Contains(t, p.MustElement("h1").MustText(), "1 of 35 cases failed")
		assert.Contains(t, p.MustElement(".scenario h2").MustText(), "KEP-3960", "failures come first")
		p.MustElement(".cell.v-fail").MustClick()
		p.shows("dialog .phase", 2)
		timeline := p.MustElement("dialog").MustText()
		for _, want := range []string{
			failingID, "kubelet off · restarted · confirmed by its metric", "elapsed = 20.6s", "status.phase", "kubectl patch pod",
			"Running preStop hook", "Baseline", "gatematrix run sleep.yaml", "run again alone",
		} {
			assert.Contains(t, timeline, want)
		}
		p.shows(`dialog a[href="./logs/kep-3960-sleep-action/2/kubelet.log"]`, 1)
		assert.Equal(t, failingLink, p.MustEval(`() => location.hash`).Str())
		p.MustEval(`() => history.back()`)
		p.shows("dialog", 0)
	})

	t.Run("filters and search", func(t *testing.T) {
		p := open(t, browser, file, "")
		p.MustElement(`[data-verdict="known"]`).MustClick()
		p.shows(".cell:not(.dimmed)", 1)
		p.shows(".cell.v-known:not(.dimmed)", 1)
		p.shows(".scenario", 1)
		p.MustElement(`[data-verdict="known"]`).MustClick()
		p.shows(".scenario", 4)

		p.Keyboard.MustType(input.Slash)
		p.MustInsertText("PRESTOP somegate")
		p.shows(".cell:not(.dimmed)", 1)
		p.shows(".cell.v-fail:not(.dimmed)", 1)
		p.MustInsertText(" nowhere")
		p.shows(".scenario", 0)
		assert.Equal(t, "Showing 0 of 35 cases", p.MustElement("#matches").MustText())
	})

	t.Run("a link and the keyboard", func(t *testing.T) {
		p := open(t, browser, file, failingLink)
		p.shows("dialog .step.v-fail", 1)
		p.Keyboard.MustType(input.Escape)
		p.shows("dialog", 0)
		assert.Equal(t, failingID, p.focused())
		p.Keyboard.MustType(input.ArrowUp, input.ArrowLeft, input.ArrowLeft)
		assert.Equal(t, "apiserver=off,kubelet=on", p.focused())
		p.Keyboard.MustType(input.Enter)
		p.shows("dialog h2 .v-known", 1)
		p.shows(`dialog a[href="https://example.com/1"]`, 1)
	})

	t.Run("only a pass looks like one", func(t *testing.T) {
		p := open(t, browser, file, "")
		p.shows(`[data-name="unreleased"] .v-pass`, 0)
		assert.Equal(t, 5, p.MustEval(`() => new Set([...document.querySelectorAll('.cell')].map((e) => getComputedStyle(e, '::before').content)).size`).Int())
	})

	t.Run("one to four axes fit a phone", func(t *testing.T) {
		r := mixed()
		r.Scenarios = append(r.Scenarios, passing("three", "apiserver", "scheduler", "kubelet"), passing("four", "apiserver", "controllerManager", "scheduler", "kubelet"))
		p := open(t, browser, written(t, r, "report.html"), failingLink)
		p.shows(".cell", 35+125+625)
		p.MustSetViewport(375, 700, 1, false)
		assert.Empty(t, p.MustEval(`() => [...document.querySelectorAll('html, dialog, .scroll')].filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.localName).join()`).Str())
	})

	t.Run("hostile text stays text", func(t *testing.T) {
		for _, ids := range []bool{false, true} {
			p := open(t, browser, written(t, hostile(ids), "report.html"), "")
			for _, verdict := range []string{"fail", "known", "error", "skip"} {
				p.MustElement(".cell.v-" + verdict).MustClick()
				p.shows("dialog h2 .v-"+verdict, 1)
				timeline := p.MustElement("dialog").MustText()
				assert.Contains(t, timeline, "</script><script>window.attacked=1")
				assert.False(t, strings.ContainsAny(timeline, "\x1b\u202e"))
				assert.Equal(t, "undefined 0 2", p.MustEval(`() => [typeof attacked, document.querySelectorAll('img, a[href^="javascript"]').length, document.scripts.length].join(' ')`).Str())
				p.Keyboard.MustType(input.Escape)
				p.shows("dialog", 0)
			}
		}
	})

	t.Run("the minimal core opens", func(t *testing.T) {
		r, err := Read(fileWith(t, minimalCore))
		require.NoError(t, err)
		p := open(t, browser, written(t, r, "report.html"), "")
		p.MustElement(".cell").MustClick()
		p.shows("dialog .phase", 1)
	})
}

// From a new tab to an open timeline, in a report of 1,000 cases.
func BenchmarkOpenPage(b *testing.B) {
	browser := startBrowser(b)
	file := written(b, large(1000), "report.html")
	open(b, browser, written(b, mixed(), "report.html"), "")
	for b.Loop() {
		open(b, browser, file, "#scenario-39@1.33.4/"+failingID).shows("dialog .phase", 3)
	}
}
