package control

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestShortenSplitsNoWord(t *testing.T) {
	assert.Equal(t, "short", Shorten("short"))
	filler := strings.Repeat("x", maxText-4)
	assert.Equal(t, filler+" …", Shorten(filler+" hunter2 and more"))
	assert.Equal(t, "…", Shorten(filler+"hunter2"))
}
