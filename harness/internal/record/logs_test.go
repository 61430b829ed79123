package record

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

// logged is a cluster that has only a log.
type logged struct {
	clusters.Cluster
	text string
}

func (l logged) Logs(_ context.Context, _ matrix.Component, _ int64, w io.Writer) error {
	_, err := io.WriteString(w, l.text)
	return err
}

func TestAComplaintIsNotAboutSomeOtherPod(t *testing.T) {
	var seen Cluster
	_, err := seen.ScanLog(t.Context(), logged{text: `E0101 00:00:01.000000 7 reflector.go:1] "Failed to watch" type="*v1.Node"
E0101 00:00:02.000000 7 pod_workers.go:1] "Error syncing pod, skipping" pod="check-0001/crasher"
`}, matrix.Kubelet, 0)
	require.NoError(t, err)
	assert.Contains(t, seen.Complaints[matrix.Kubelet], "Failed to watch")
}
