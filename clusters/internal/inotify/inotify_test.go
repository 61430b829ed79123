package inotify

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClusters(t *testing.T) {
	for budget, want := range map[Budget]int{
		{Limit: 128}:                 5,
		{Limit: 128, Used: 40}:       3,
		{Limit: 128, CgroupV2: true}: 2,
		{Limit: 128, Used: 128}:      1,
		{Limit: 1024}:                50,
	} {
		n, why := budget.Clusters(20)
		assert.Equal(t, want, n, "%+v", budget)
		assert.Contains(t, why, "sysctl fs.inotify.max_user_instances=")
	}
}
