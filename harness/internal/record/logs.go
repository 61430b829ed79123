package record

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gatematrix/gatematrix/clusters"
	"github.com/gatematrix/gatematrix/matrix"
)

// Lines calls visit for each whole line of a component's log from an offset on,
// and returns the offset after the last. It streams, so the log's size does not matter.
func Lines(ctx context.Context, cluster clusters.Cluster, component matrix.Component, offset int64, visit func(line string) error) (int64, error) {
	reader, writer := io.Pipe()
	defer reader.Close()
	lines := bufio.NewReaderSize(reader, 64<<10)
	go func() { writer.CloseWithError(cluster.Logs(ctx, component, offset, writer)) }()
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		} else if err != nil {
			return offset, fmt.Errorf("reading the log of %s: %w", component, err)
		}
		offset += int64(len(line))
		if err := visit(line); err != nil {
			return offset, err
		}
	}
}

// ScanLog adds the panics and the last complaint in a log, from an offset on, and returns the offset for the next scan.
func (c *Cluster) ScanLog(ctx context.Context, cluster clusters.Cluster, component matrix.Component, offset int64) (int64, error) {
	scanner := panicScanner{component: component}
	offset, err := Lines(ctx, cluster, component, offset, func(line string) error {
		line = strings.TrimRight(line, "\r\n")
		scanner.read(line)
		if m := complaint.FindStringSubmatch(line); m != nil && !strings.Contains(line, ` pod="`) {
			if c.Complaints == nil {
				c.Complaints = map[matrix.Component]string{}
			}
			c.Complaints[component] = m[1]
		}
		return nil
	})
	c.Panics = append(c.Panics, scanner.distinct()...)
	return offset, err
}
