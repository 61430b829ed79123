package textutil

import (
	"regexp"
	"strings"

	"github.com/samber/lo"
)

// Markdown escapes text so that it shows as written, anywhere but at the start of a line.
func Markdown(text string) string {
	return wordUnderscore.ReplaceAllString(markdownEscaper.Replace(Shorten(OneLine(text), 2000)), "${1}_$2")
}

var markdownEscaper = strings.NewReplacer(
	"<", "&lt;", "->", "->", ">", "&gt;", "&", "&amp;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`,
	"[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`, "::", `:\:`,
)

// wordUnderscore matches an escaped underscore inside a word, where it needs no escape.
var wordUnderscore = regexp.MustCompile(`([[:alnum:]])\\_([[:alnum:]])`)

// CodeBlock makes a fenced block that nothing in the lines can close.
func CodeBlock(language string, lines ...string) string {
	text := EscapeWorkflowCommands(strings.TrimRight(Shorten(EscapeControls(strings.Join(lines, "\n")), 30000), "\n"))
	marks := "```"
	for strings.Contains(text, marks) {
		marks += marks
	}
	return marks + language + "\n" + text + "\n" + marks
}

// Bullets returns a block with an item for each text, or no block. Each text must start with our own words.
func Bullets(texts []string) []string {
	if len(texts) == 0 {
		return nil
	}
	return []string{"- " + JoinMarkdown(texts, "\n- ")}
}

// JoinMarkdown escapes each text, and joins them with a separator that is markup.
func JoinMarkdown(texts []string, separator string) string {
	return strings.Join(lo.Map(texts, func(text string, _ int) string { return Markdown(text) }), separator)
}
