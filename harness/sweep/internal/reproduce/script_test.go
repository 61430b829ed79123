package reproduce

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAScriptThatCannotLookDoesNotSayThatTheBugIsGone(t *testing.T) {
	functions, _, _ := strings.Cut(scriptStart, "kind create cluster")
	for _, c := range []struct {
		// node stands for a command on the node, and ctr for containerd's client there.
		node, ctr, look string
		want            int
	}{
		{node: "echo fine", look: "save_log kubelet after panic", want: 0},
		{node: "echo fine; false", look: "save_log kubelet after panic", want: 2},
		{node: "true", look: "save_log kubelet after panic", want: 2},
		{ctr: "echo id", look: "kill_pods", want: 0},
		{ctr: "true", look: "kill_pods", want: 2},
		{ctr: "test $3 = containers && echo id", look: "kill_pods", want: 2},
	} {
		if c.ctr != "" {
			c.node = `sh -c 'ctr() { ` + c.ctr + `; }; '"$3"`
		}
		script := exec.CommandContext(t.Context(), "bash", "-c", functions+"kind() { :; }; kubectl() { :; }; on_node() { "+c.node+"; }\n"+c.look+"\nabsent")
		output, _ := script.CombinedOutput() // The exit code is what is tested.
		assert.Equal(t, c.want, script.ProcessState.ExitCode(), "%+v: %s", c, output)
	}
}
