package local

import (
	"net/url"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/storage/wal"
)

const etcdAddress = "127.0.0.1:2379"

// runEtcd serves until it is killed. Its data is in memory, and dies with the node.
func runEtcd() error {
	wal.SegmentSizeBytes = 8 << 20 // Two are allocated up front.
	config := embed.NewConfig()
	config.Dir = "/var/lib/etcd"
	config.UnsafeNoFsync = true
	config.LogLevel = "error"
	config.ElectionMs = 5 * config.TickMs // The least allowed: a lone member waits out one election.
	config.EnableGRPCGateway = false
	config.WatchProgressNotifyInterval = 5 * time.Second // As kubeadm sets it.
	config.ListenClientUrls = []url.URL{{Scheme: "http", Host: etcdAddress}}
	config.AdvertiseClientUrls = config.ListenClientUrls
	config.ListenPeerUrls = []url.URL{{Scheme: "http", Host: "127.0.0.1:2380"}}
	config.AdvertisePeerUrls = config.ListenPeerUrls
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return err
	}
	return <-etcd.Err()
}
