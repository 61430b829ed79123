package report

import (
	"compress/gzip"
	"embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed page/*.html
	pageTemplates embed.FS
	//go:embed page/page.css
	pageStyle string
	//go:embed page/timeline.css
	timelineStyle string
	//go:embed page/media.css
	mediaStyle string
	//go:embed page/dom.js
	domScript string
	//go:embed page/timeline.js
	timelineScript string
	//go:embed page/filter.js
	filterScript string
	//go:embed page/page.js
	pageScript string
)

// writeHTML writes the overview as plain HTML, which needs no script. The
// timelines are most of a report and few are ever opened, so they travel
// compressed, and the script draws one when asked.
func writeHTML(w io.Writer, r *Report) error {
	funcs := template.FuncMap{"count": count, "path": sequencePath, "isLink": webURL.MatchString, "yesNo": yesNo}
	t, err := template.New("page.html").Funcs(funcs).ParseFS(pageTemplates, "page/*.html")
	if err != nil {
		return err
	}
	p := newPage(r)
	var overview strings.Builder
	if err := t.Execute(&overview, p); err != nil {
		return err
	}
	if _, err := io.WriteString(w, visible(overview.String())+`<script id="timelines" type="application/gzip">`); err != nil {
		return err
	}
	if err := writeTimelines(w, p.Sections); err != nil {
		return err
	}
	_, err = io.WriteString(w, "</script>\n<script>"+script()+"</script>\n</body>\n</html>\n")
	return err
}

func script() string {
	return "\n'use strict';\n" + domScript + timelineScript + filterScript + pageScript
}

// timeline is a case with what the script cannot work out by itself.
type timeline struct {
	*Case
	Anchor       string      `json:"anchor"`
	Shown        Verdict     `json:"shown"`
	Why          string      `json:"why,omitempty"`
	Idle         *float64    `json:"idle,omitempty"`
	IdleBaseline *float64    `json:"idleBaseline,omitempty"`
	Views        []phaseView `json:"views"`
}

// phaseView goes with the phase that has its index.
type phaseView struct {
	Axes      []axisState `json:"axes,omitempty"`
	Sentences []string    `json:"sentences,omitempty"`
	Leftovers []*leftover `json:"leftovers,omitempty"`
	Idle      *float64    `json:"idle,omitempty"`
}

type axisState struct {
	Component string `json:"component"`
	State     string `json:"state"`
}

func (s *section) timeline(c *Case, idleBaseline *float64) timeline {
	t := timeline{Case: c, Anchor: s.cells[c].Anchor, Shown: s.shown(c), Why: s.why(c), Idle: idleRate(c.Phases...), IdleBaseline: idleBaseline}
	for i := range c.Phases {
		p := &c.Phases[i]
		var leftovers leftoverList
		leftovers.add(c, p)
		view := phaseView{Sentences: c.said(i), Leftovers: leftovers.fields, Idle: idleRate(*p)}
		for _, component := range components(s.Scenario, p.Gates) {
			view.Axes = append(view.Axes, axisState{component, s.state(p, component)})
		}
		t.Views = append(t.Views, view)
	}
	return t
}

// writeTimelines writes base64 of gzip of one line of JSON for each case.
func writeTimelines(w io.Writer, sections []*section) error {
	text := base64.NewEncoder(base64.StdEncoding, w)
	zipped, err := gzip.NewWriterLevel(text, gzip.BestSpeed)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(zipped)
	for _, s := range sections {
		_, idleBaseline := s.baselines()
		for i := range s.Cases {
			if err := encoder.Encode(s.timeline(&s.Cases[i], idleBaseline)); err != nil {
				return err
			}
		}
	}
	if err := zipped.Close(); err != nil {
		return err
	}
	return text.Close()
}
