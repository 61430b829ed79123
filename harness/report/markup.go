package report

import (
	"regexp"
	"slices"
	"strings"
)

// md makes text mean only itself in Markdown, anywhere but at the start of a line.
func md(text string) string {
	return wordUnderscore.ReplaceAllString(markdownEscaper.Replace(shorten(oneLine(text), 2000)), "${1}_$2")
}

var markdownEscaper = strings.NewReplacer(
	"<", "&lt;", "->", "->", ">", "&gt;", "&", "&amp;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`,
	"[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`, "::", `:\:`,
)

// wordUnderscore matches an escaped underscore inside a word, where it needs no escape.
var wordUnderscore = regexp.MustCompile(`([[:alnum:]])\\_([[:alnum:]])`)

// webURL matches an address that is safe to make a link of, in HTML and in Markdown.
var webURL = regexp.MustCompile(`^https?://[\w.~:/?#@!$&'()*+,;=%-]+$`)

// fence makes a code block that nothing in the lines can close.
func fence(language string, lines []string) string {
	var safe []string
	for line := range strings.SplitSeq(strings.TrimRight(shorten(visible(strings.Join(lines, "\n")), 30000), "\n"), "\n") {
		safe = append(safe, inert(line))
	}
	text := strings.Join(safe, "\n")
	marks := "```"
	for strings.Contains(text, marks) {
		marks += marks
	}
	return marks + language + "\n" + text + "\n" + marks
}

// marked gives a verdict a sign that sets it apart at a glance.
func (v Verdict) marked() string {
	return map[Verdict]string{Pass: "✅ pass", Fail: "❌ **FAIL**", Known: "⚠️ known", Skip: "➖ skip", Error: "❓ **ERROR**"}[v]
}

func markdownTable(rows [][]string) string {
	rows = slices.Insert(slices.Clone(rows), 1, slices.Repeat([]string{"---"}, len(rows[0])))
	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = "| " + strings.Join(cells, " | ") + " |"
	}
	return strings.Join(lines, "\n")
}

func markdownGrid(g grid, cell func(int) string) string {
	var head []string
	for _, component := range g.Down {
		head = append(head, md(component))
	}
	for _, column := range g.Columns {
		head = append(head, md(g.Across+" "+column))
	}
	table := [][]string{head}
	for _, row := range g.Rows {
		var cells []string
		for _, label := range row.Labels {
			cells = append(cells, "**"+md(label)+"**")
		}
		for _, i := range row.Cells {
			if i == noCase {
				cells = append(cells, "not tested")
			} else {
				cells = append(cells, cell(i))
			}
		}
		table = append(table, cells)
	}
	return markdownTable(table)
}

// mdLines joins texts for one cell of a table.
func mdLines(texts []string) string {
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = md(text)
	}
	return strings.Join(lines, "<br>")
}

// bullets returns a block with an item for each text, or no block. Each text must start with our own words.
func bullets(texts []string) []string {
	if len(texts) == 0 {
		return nil
	}
	lines := make([]string, len(texts))
	for i, text := range texts {
		lines[i] = "- " + md(text)
	}
	return []string{strings.Join(lines, "\n")}
}
