//go:build lab

package main

import (
	"bytes"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yarntop/yarntop/fixtures/lab"
)

func TestRealFaultsWithTheScreenOpen(t *testing.T) {
	cluster := lab.Cluster{Nodes: lab.Nodes(4, 64512, 15), Queues: lab.Properties{"maximum-am-resource-percent": "1"}, Apps: []lab.App{{Name: "survivor"}, {Name: "victim"}}}
	first, second := lab.New(t).Pair(lab.DefaultVersion, cluster)
	o := onHeadNode(t, first)
	screen := o.open().See("lab · as ops · rm1", "live", "survivor")
	recovers := func(after, rm string) {
		t.Helper()
		began := time.Now()
		screen.See("· "+rm, " live ", "survivor")
		t.Logf("current again %v after %s", time.Since(began).Round(100*time.Millisecond), after)
	}

	first.Standby()
	screen.See("STALE", "rm1 is on standby", "rm2 is on standby", "survivor")
	screen.Type("K").See("nothing is planned from it")
	o.expect(1, "apps", "no active ResourceManager")
	second.Activate()
	recovers("both were on standby", "rm2")
	newOperator(t).expect(0, "kill --yes --rm "+first.URL+" "+first.IDs["victim"], "\tdone\tkilled")

	if err := second.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	screen.See("STALE").Type("?").See("This screen").Type("\x1b").See("Applications")
	first.Activate()
	recovers("one froze", "rm1")
	second.Stop()

	first.Stop()
	screen.See("STALE", "connection refused", "survivor")
	first.Boot(cluster)
	first.Activate()
	recovers("a kill and a restart", "rm1")
}

func TestRealFailoverInTheMiddleOfABulkKill(t *testing.T) {
	first, second := lab.New(t).Pair(lab.DefaultVersion, lab.Cluster{Nodes: lab.Nodes(1, 8192, 8), Apps: []lab.App{{Name: "bystander", User: "ml"}}})
	const count = 150
	for i := range count {
		first.Submit(lab.App{Name: "bulk" + strconv.Itoa(i)})
	}
	o := onHeadNode(t, first)
	var out bytes.Buffer
	kill := o.command("kill", "--yes", "--user", "etl")
	kill.Stdout = &out
	if err := kill.Start(); err != nil {
		t.Fatal(err)
	}
	lab.Await(t, "the first kill", func() bool { return strings.Contains(o.read(".local/state/yarntop/actions.jsonl"), `"done"`) })
	first.Standby()
	before := strings.Count(o.read(".local/state/yarntop/actions.jsonl"), `"done"`)
	second.Activate()
	err := kill.Wait()
	if killed := strings.Count(out.String(), "\tdone\tkilled"); err != nil || killed != count || before == count {
		t.Errorf("%d were killed, %d of them before the failover; %v:\n%s", killed, before, err, &out)
	}
	if left := decoded[[]listedApp](o, "apps"); len(left) != 1 || left[0].Name != "bystander" {
		t.Errorf("left are %v", left)
	}
}
