//go:build lab

package main

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/yarntop/yarntop/fixtures/lab"
)

func onHeadNode(t *testing.T, rm *lab.RM, environment ...string) *operator {
	return newOperator(t, append(environment, "HADOOP_CONF_DIR="+rm.ConfDir)...)
}

func TestRealListingAndKillingOnEveryRelease(t *testing.T) {
	for _, version := range lab.Versions {
		t.Run(version, func(t *testing.T) {
			rm := lab.New(t).RM(version)
			for _, scheduler := range []lab.Scheduler{lab.Capacity, lab.Fair, lab.FIFO} {
				rm.Play(lab.Cluster{Scheduler: scheduler, Nodes: lab.Nodes(6, 64512, 15), Apps: []lab.App{
					{Name: "训练 \x1b[2J\tjob\n2", User: "ml", AM: lab.Size{MB: 2048}, Executors: 3, Executor: lab.Size{MB: 21504, VCores: 5}},
					{Name: "done"}, {Name: "broken"}, {Name: "123", Behaviour: lab.NeverRegisters},
				}})
				training := rm.IDs["训练 \x1b[2J\tjob\n2"]
				rm.Finish(rm.IDs["done"], "SUCCEEDED", "")
				rm.Finish(rm.IDs["broken"], "FAILED", "it broke")
				rm.Settle()
				o := onHeadNode(t, rm)
				lab.Await(t, "two applications to end", func() bool { return len(decoded[[]listedApp](o, "apps")) == 2 })
				if app := o.app(training); *app.MemoryMB != 2048+3*21504 || *app.Containers != 4 || app.Queue != "root.default" {
					t.Errorf("%s: got %+v", scheduler, app)
				}
				if rows := o.expect(0, "apps", "训练  job 2\tml\troot.default"); strings.Count(rows, "\n") != 2 || strings.Contains(rows, "\x1b") {
					t.Errorf("%s: a name broke the rows:\n%s", scheduler, rows)
				}
				o.expect(0, "apps --state FAILED", "broken")
				o.expect(0, "status", "Hadoop "+version, "66/378 GiB", "6 up")
				o.expect(0, "size", "17 × 5c × 19g", "steps of 1024")
				if out := o.expect(0, "size"); strings.Contains(out, "assumed") {
					t.Errorf("the RM's configuration was not read:\n%s", out)
				}
				o.expect(3, "kill --yes "+rm.IDs["done"], "had already finished (FINISHED)")
				o.expect(0, "kill --yes --state ACCEPTED --user etl", rm.IDs["123"]+"\tdone\tkilled")
				o.expect(0, "kill --yes "+training, "killed")
				o.expect(1, "kill --yes application_1_0001", "does not know")
				if state := o.app(training).State; state != "KILLED" {
					t.Errorf("%s: it is %s", scheduler, state)
				}
			}
		})
	}
}

func TestRealStuckApplicationStartsOnceItsBlockerIsKilledByKeys(t *testing.T) {
	rm := lab.Start(t, lab.DefaultVersion, lab.Scenarios[0].Cluster)
	rm.Pace(100 * time.Millisecond)
	o := onHeadNode(t, rm)
	screen := o.open("--stuck-after", "1s")
	screen.See("1 app waits on the AM limit of root.default (6 of 8 GiB)", "waits: AM limit", "~12 × 19g", "≤17×5c×19g", "not enforced")
	screen.Type("/notebook\r").See("1 of 3")
	screen.Type("K").See("Kill notebook?", rm.IDs["notebook"], "ana", "Frees 12 GiB", "It should start stuck.")
	screen.Type("\r").See("Cancelled")
	if state := o.app(rm.IDs["notebook"]).State; state != "RUNNING" {
		t.Fatalf("Enter alone left it %s", state)
	}
	screen.Type("K").See("y goes ahead").Type("y").See("✓ killed", "enter closes").Type("\r").Lose("✓ killed")
	screen.Type("\x1b").See("2 running").Lose("waits")
	if state := o.app(rm.IDs["stuck"]).State; state != "RUNNING" {
		t.Errorf("the stuck application is %s", state)
	}
	if log := o.read(".local/state/yarntop/actions.jsonl"); !strings.Contains(log, `"target":"`+rm.IDs["notebook"]+`","name":"notebook","owner":"ana","status":"done"`) {
		t.Errorf("the action log is:\n%s", log)
	}
}

func TestRealRemedyByOneKeyAndItsRecording(t *testing.T) {
	rm := lab.Start(t, lab.DefaultVersion, lab.Scenarios[0].Cluster)
	rm.Pace(100 * time.Millisecond)
	o := onHeadNode(t, rm)
	type answer struct {
		Cause    string `json:"cause"`
		Remedies []struct {
			Action string   `json:"action"`
			Apps   []string `json:"apps"`
			Value  string   `json:"value"`
		} `json:"remedies"`
	}
	live := decoded[[]answer](o, "why")
	o.expect(0, "record -o plain.rec")
	o.expect(0, "record -o public.rec --anonymize")
	for _, file := range []string{"plain.rec", "public.rec"} {
		if diff := cmp.Diff(live, decoded[[]answer](o, "why --replay "+file)); diff != "" || live[0].Cause != "am-limit" {
			t.Errorf("%s differs from the live cluster, which says %v:\n%s", file, live, diff)
		}
	}
	if public := gunzipped(t, o.read("public.rec")); containsAny(public, "notebook", "training", `"ana"`, "127.1.0", "localhost", "yarntop-lab") {
		t.Errorf("the anonymized recording names someone:\n%s", public)
	}

	screen := o.open("--stuck-after", "1s").See("1 app waits on the AM limit")
	screen.Type("g\r").See("[x] Kill notebook").Type("x").See("y goes ahead").Type("y").See("✓ killed", "stuck has started.")
}

// On Hadoop 3.3 this very kill, sent as it is, ends the ResourceManager with a NullPointerException.
func TestRealKillThatWouldCrashTheResourceManagerIsSpared(t *testing.T) {
	rm := lab.Start(t, "3.3.6", lab.Cluster{Nodes: lab.Nodes(1, 16384, 8), Queues: lab.Properties{"root.default.max-parallel-apps": "2"}, Apps: []lab.App{
		{Name: "runs", User: "ml", AM: lab.Size{MB: 2048}}, {Name: "over the AM limit"}, {Name: "over the app limit"},
	}})
	o, risky := onHeadNode(t, rm), rm.IDs["over the app limit"]
	o.expect(3, "kill --yes "+risky, "can crash the ResourceManager", rm.IDs["over the AM limit"])
	o.expect(0, "kill --yes --user etl", risky+"\tdone\tkilled")
	o.expect(0, "kill --yes --user ml")
	rm.Settle()
	o.expect(0, "status", "0 running")
}
