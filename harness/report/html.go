package report

import (
	"compress/gzip"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"strings"
)

var (
	//go:embed page/page.html
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/timeline.js
	timelineScript string
	//go:embed page/page.js
	pageScript string
)

// writeHTML writes the overview as plain HTML, which needs no script. The
// timelines are most of a report and few are ever opened, so they travel
// compressed, and the script draws one when asked.
func writeHTML(w io.Writer, r *Report) error {
	t, err := template.New("page").Funcs(template.FuncMap{"count": count, "path": sequencePath}).Parse(pageTemplate)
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

func script() string { return "\n'use strict';\n" + timelineScript + pageScript }

// timeline is a case with what the script cannot work out by itself.
type timeline struct {
	*Case
	Anchor string   `json:"anchor"`
	Shown  Verdict  `json:"shown"`
	Why    string   `json:"why,omitempty"`
	States []string `json:"states"`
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
		for i := range s.Cases {
			c := &s.Cases[i]
			t := timeline{Case: c, Anchor: s.cells[c].Anchor, Shown: s.shown(c), Why: s.why(c)}
			for j := range c.Phases {
				t.States = append(t.States, s.states(&c.Phases[j]))
			}
			if err := encoder.Encode(t); err != nil {
				return err
			}
		}
	}
	if err := zipped.Close(); err != nil {
		return err
	}
	return text.Close()
}
