// Package publicapi checks that Go programs which follow the docs compile: the
// docs of today, and those of earlier releases in testdata.
package publicapi

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/gatematrix/gatematrix/"

// impliedImports are the packages that a snippet may use without an import.
var impliedImports = []string{
	"context", "fmt", "log", "os", "testing",
	module + "clusters/local", module + "clusters/release", module + "harness/harnesstest", module + "harness/report",
}

var (
	goBlock       = regexp.MustCompile("(?ms)^ *```go\r?\n(.*?)^ *```")
	packageClause = regexp.MustCompile(`(?m)^package \w+`)
)

func TestProgramsThatFollowTheDocsCompile(t *testing.T) {
	c := newChecker(t)
	program, err := os.ReadFile("testdata/program.go")
	require.NoError(t, err)
	assert.Empty(t, c.check("testdata/program.go", string(program)))

	snippets := map[string]int{}
	for _, pattern := range []string{"../../README.md", "../../docs/*.md", "../../docs/*/*.md", "testdata/*.md"} {
		files, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, file := range files {
			data, err := os.ReadFile(file)
			require.NoError(t, err)
			text := string(data)
			for _, match := range goBlock.FindAllStringSubmatchIndex(text, -1) {
				snippets[pattern]++
				line := 1 + strings.Count(text[:match[2]], "\n")
				assert.Empty(t, c.checkSnippet(file, line, text[match[2]:match[3]]))
			}
		}
	}
	assert.Equal(t, 2, snippets["testdata/*.md"])
	assert.Greater(t, len(snippets), 1, "today's docs have Go code")

	problems := c.checkSnippet("guide.md", 7, "func main() {\n\t_ = harnesstest.Options{Gone: true}\n}\n")
	assert.Contains(t, strings.Join(problems, "\n"), "guide.md:8: unknown field Gone")
}

// checker type-checks files against compiled packages, so nothing is linked.
type checker struct {
	files    *token.FileSet
	importer types.Importer
}

func newChecker(t *testing.T) checker {
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, impliedImports...)...)
	list.Stderr = t.Output()
	output, err := list.Output()
	require.NoError(t, err)
	compiled := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	files := token.NewFileSet()
	return checker{files, importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })}
}

// checkSnippet checks a whole file, or declarations that lack a package clause.
func (c checker) checkSnippet(file string, line int, code string) []string {
	code = fmt.Sprintf("//line %s:%d\n%s", file, line, code)
	if packageClause.MatchString(code) {
		return c.check("", code)
	}
	header := "package snippet\n"
	for _, path := range impliedImports {
		if quoted := strconv.Quote(path); !strings.Contains(code, quoted) {
			header += "import " + quoted + "\n"
		}
	}
	var problems []string
	for _, problem := range c.check("", header+code) {
		// Such a snippet may leave out the lines that use a name.
		if !strings.Contains(problem, "and not used") {
			problems = append(problems, problem)
		}
	}
	return problems
}

// check returns the compiler's errors for one file.
func (c checker) check(name, code string) (problems []string) {
	file, err := parser.ParseFile(c.files, name, code, 0)
	if err != nil {
		return []string{err.Error()}
	}
	config := types.Config{Importer: c.importer, Error: func(err error) { problems = append(problems, err.Error()) }}
	_, _ = config.Check("snippet", c.files, []*ast.File{file}, nil) // Error has had each problem.
	return problems
}
