package scenarios

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBundledLoad(t *testing.T) {
	all, err := Bundled()
	require.NoError(t, err)
	require.NotEmpty(t, all)
}
