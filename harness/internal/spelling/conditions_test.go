package spelling

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// conditionConstant matches a constant that has a type for conditions or, as newer ones do, says so in its name.
var conditionConstant = regexp.MustCompile(`(?m)^\s*(?:const )?(?:\w+ +\w*ConditionType|\w*Condition\w*(?: +string)?) += "(\w+)"`)

func TestTheListOfConditionsHasThoseOfTheAPIModule(t *testing.T) {
	folder, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/api").Output()
	require.NoError(t, err)
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(folder)), "*", "*", "types.go"))
	require.NoError(t, err)
	found := map[string]bool{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range conditionConstant.FindAllSubmatch(source, -1) {
			found[string(match[1])] = true
		}
	}
	require.Contains(t, found, "Ready")
	assert.Subset(t, strings.Fields(apiConditions), sortedKeys(found), "add the new types to conditions.txt, and keep those of older releases")
}
