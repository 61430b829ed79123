package local

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gatematrix/gatematrix/clusters/internal/contract"
	"github.com/gatematrix/gatematrix/clusters/release"
)

func TestProxyAndSecondServer(t *testing.T) {
	p := newTestProvider(t)
	before := hostState(t)
	contract.RunOptional(t, p, release.Default)
	assert.Equal(t, before, hostState(t))
}
