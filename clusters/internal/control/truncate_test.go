package control

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortenSplitsNoWord(t *testing.T) {
	assert.Equal(t, "short", truncate("short"))
	filler := strings.Repeat("x", maxText-4)
	assert.Equal(t, filler+" …", truncate(filler+" hunter2 and more"))
	assert.Equal(t, "…", truncate(filler+"hunter2"))
}
