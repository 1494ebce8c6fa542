package cli

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/yarntop/yarntop/fixtures/demo"
)

// bench runs command lines in this process, against the demo's fake servers.
type bench struct {
	*demo.Story
	t           *testing.T
	url         string
	environment map[string]string
	writes      atomic.Int32
	// intercept may answer a request in the story's place, or do something just before it.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{Story: demo.NewStory(), t: t}
	serve := b.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			b.writes.Add(1)
		}
		if b.intercept == nil || !b.intercept(w, r) {
			serve.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	home := t.TempDir()
	b.url, b.environment = server.URL, map[string]string{"HOME": home, "HADOOP_CONF_DIR": home, "YARNTOP_RM": server.URL, "HADOOP_USER_NAME": "ops", "YARNTOP_AMBARI_PASSWORD": demo.Password}
	return b
}

func (b *bench) run(arguments ...string) (stdout, stderr string, code int) {
	var out, errors bytes.Buffer
	code = Run(b.t.Context(), arguments, System{In: strings.NewReader(""), Out: &out, Err: &errors, LookupEnv: func(name string) (string, bool) {
		value, set := b.environment[name]
		return value, set
	}})
	return out.String(), errors.String(), code
}

// expect runs a line, in which {name} is an application's id, URL the server and two apostrophes an empty word.
func (b *bench) expect(code int, line string, texts ...string) string {
	b.t.Helper()
	expand := func(text string) string {
		for name, id := range b.IDs {
			text = strings.ReplaceAll(text, "{"+name+"}", id)
		}
		return strings.ReplaceAll(strings.ReplaceAll(text, "URL", b.url), "''", "")
	}
	arguments := strings.Fields(line)
	for i := range arguments {
		arguments[i] = expand(arguments[i])
	}
	stdout, stderr, got := b.run(arguments...)
	for _, text := range texts {
		if !strings.Contains(stdout+stderr, expand(text)) {
			b.t.Errorf("yarntop %s did not say %q:\n%s%s", line, text, stdout, stderr)
		}
	}
	if got != code {
		b.t.Errorf("yarntop %s exited %d, not %d:\n%s%s", line, got, code, stdout, stderr)
	}
	return stdout
}

func (b *bench) configure(content string) {
	path := filepath.Join(b.environment["HOME"], ".config", "yarntop", "config.yaml")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(strings.ReplaceAll(content, "URL", b.url)), 0o600) != nil {
		b.t.Fatal(path, err)
	}
}

func TestReadingCommands(t *testing.T) {
	b := newBench(t)
	b.expect(0, "status", "as ops", "HIGH", "not enforced", "1 UNHEALTHY", "2 apps wait on the AM limit of root.etl (8 of 9.5 GiB); the longest for 12m")
	b.expect(0, "status --json", `"level": "high"`, `"enforced": false`, `"stuck": 3`, `"accepted": 3`, `"unhealthy": 1`, `"totalMB": 387072`)
	b.expect(2, "check", "YARN CRITICAL - 2 apps wait", " | memory=", " stuck=3 ")
	b.expect(1, "check --stuck-after 1h", "YARN WARNING")
	b.expect(3, "check --no-such-flag", "YARN UNKNOWN")
	b.expect(0, "queues", "root.etl\t\t")
	b.expect(0, "users", "ml\t260096\t")
	b.expect(0, "why 36", "am-limit", "yarntop kill {月次売上レポート}", "maximum-am-resource-percent", "yarntop move {nightly-etl} --to root.default")
	b.expect(0, "why --json --livy URL/livy {feature-backfill}", `"cause": "fragmentation"`, `"holders": [`, `"action": "kill"`)
	b.expect(0, "size {training}", "12 × 5c × 19g  from Spark", "17 × 5c × 19g", "Lower the heap")
	b.expect(0, "size {clickstream-ingest}", "3 executors died of OutOfMemoryError", "Raise the heap from 4g to 8g")
	b.expect(0, "size --json", `"actual": null`, `"heapMB": 19456`, `"containerMB": 21504`)
	b.expect(0, "links 32 --ambari URL --history URL/sparkhistory", "URL/cluster/app/{training}", "URL/proxy/{training}/", "URL/sparkhistory/history/{training}/1")
	b.expect(0, "logs {orders-by-region}", "last exception in stdout", "AnalysisException")
	if out := b.expect(0, "nodes"); !strings.HasPrefix(out, "wn6.example:8041\tUNHEALTHY") {
		t.Errorf("the sick node is not first:\n%s", out)
	}
	if out := b.expect(0, "logs 32 --tail 3"); strings.Count(out, "\n") != 3 {
		t.Errorf("--tail 3 gave:\n%s", out)
	}
	if b.writes.Load() > 0 {
		t.Error("a reading command wrote")
	}
}

func TestANameServesOnlyWhereItIsUniqueAndConfirmed(t *testing.T) {
	b := newBench(t)
	b.expect(0, "why Nightly-ETL", "am-limit")
	b.expect(1, "kill training --yes", "without --yes")
	b.Submit(demo.App{Name: "training", Queue: "default", AM: 1024})
	b.expect(1, "kill training --dry-run", "give the whole id")
}

func TestFilters(t *testing.T) {
	b := newBench(t)
	for filter, want := range map[string]int{
		"": 9, "--state all": 11, "--state failed": 1, "--user etl,ml --state Accepted": 3, "--queue etl": 4, "--queue root": 9, "--type tez": 1,
		"--name *-etl": 1, "--name etl": 0, "--older-than 2d": 2, "--tag none": 0, "--user ETL": 0,
	} {
		if got := strings.Count(b.expect(0, "apps "+filter), "\n"); got != want {
			t.Errorf("%s: %d rows, not %d", filter, got, want)
		}
	}
	b.expect(0, "apps --json --user nobody", "[]")
	b.expect(0, "apps --json --state FAILED", `"state": "FINISHED"`, `"finalStatus": "FAILED"`, `"memoryMB": null`)
}

func TestKill(t *testing.T) {
	b := newBench(t)
	hidden := b.Submit(demo.App{Name: "hidden", User: "etl", Queue: "etl", AM: 4096, Hidden: true})
	b.expect(0, "kill 35 --dry-run", "It should start nightly-etl.", "\tplanned\t")
	b.expect(1, "kill --read-only --yes {training}", "read-only")
	b.expect(1, "kill {training}", "give --yes")
	b.expect(1, "kill --yes 32", "whole ids")
	b.expect(1, "kill --yes {training} application_1_0001", "does not know")
	b.expect(1, "move --yes {nightly-etl} --to root", "is a parent queue")
	if b.writes.Load() > 0 {
		t.Fatal("something was written")
	}
	b.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, b.IDs["nightly-etl"]) {
			b.End(b.IDs["clickstream-ingest"], "FINISHED")
		}
		return false
	}
	b.expect(3, "kill --state ACCEPTED --user etl --older-than 10m --yes", "{nightly-etl}\tskipped\tspared: it has started")
	b.expect(0, "move --yes --json {hourly-rollup} --to default", `"message": "moved to root.default"`)
	b.expect(0, "kill --yes --json {training} {training}", `"status": "done"`)
	b.expect(3, "kill --yes {daily-export}", "had already finished")
	log, _ := os.ReadFile(filepath.Join(b.environment["HOME"], ".local/state/yarntop/actions.jsonl"))
	if b.State(hidden) == "KILLED" || strings.Count(string(log), "\n") != 8 {
		t.Errorf("the hidden one is %s, and the log has:\n%s", b.State(hidden), log)
	}
}

func TestBadInputGetsOneLine(t *testing.T) {
	b := newBench(t)
	for line, want := range map[string]string{
		"kill --yes": "needs application ids or a filter", "kill --yes --user ''": "--user is empty", "kill --yes --user etl, --state RUNNING": "--user is empty",
		"kill --yes 32 --user ml": "not both", "apps --rm ''": "--rm is empty", "apps --state RUNNNG": "not a state", "apps --older-than 5": "like 90s",
		"apps --queue nope": "there is no queue", "why 99": "no application has the number", "why banana": "neither", "aps": "did you mean apps",
		"apps --interval 1ms": "at least 500ms", "status --high 99": "in that order", "apps --demo --rm x": "exclude each other", "": "needs a terminal",
		"apps --ca-cert /dev/null": "no PEM certificate", "apps --replay /dev/null": "not a file", "apps --keytab k": "go together", "thrift": "needs one of",
		"thrift list": "no Ambari", "sessions": "no Livy", "move 36": "--to QUEUE", "size 35": "not a Spark one", "size --queue root": "parent queue",
		"size --nodes 6 --node-cores 16 --node-memory 64": `"--node-memory" flag: a bare number is ambiguous`, "size --nodes 0": "--nodes", "size --apps -1": "--apps",
		"size --nodes 6 --node-memory 64g": "--node-cores", "size --overhead-factor 10": "--overhead-factor", "size --format yaml": "spark-submit",
		"logs 36": "no container yet", "logs 32 --file nope": "it has stderr, stdout", "record": "-o FILE", "apps --rm URL/elsewhere": "404",
	} {
		var stdout, stderr string
		arguments := strings.Split(strings.NewReplacer("''", "", "URL", b.url).Replace(line), " ")
		if stdout, stderr, _ = b.run(arguments[:len(strings.Fields(line))]...); stdout != "" || strings.Count(stderr, "\n") != 1 {
			t.Errorf("%s printed %q and %q", line, stdout, stderr)
		}
		b.expect(1, line, want)
	}
}

func TestTextThatOthersWroteStaysText(t *testing.T) {
	b := newBench(t)
	const name = "=cmd|'/c calc'!A1\t\x1b]0;title\x07\n\u009b2J\u202e"
	id := b.Submit(demo.App{Name: name, User: "mallory", Queue: "etl", Type: "SPARK", AM: 4096, Age: 1e12, Diagnostics: name})
	for _, line := range []string{"apps", "status", "check --stuck-after 15m", "why", "why --json", "apps --json", "kill --dry-run " + id} {
		stdout, stderr, _ := b.run(strings.Fields(line)...)
		if strings.ContainsAny(stdout+stderr, "\x1b\x07\u009b\u202e") {
			t.Errorf("%s printed %q", line, stdout+stderr)
		}
	}
	if row := b.expect(0, "apps --user mallory", "\t'=cmd"); strings.Count(row, "\t") != 9 || strings.Count(row, "\n") != 1 {
		t.Errorf("the row is %q", row)
	}
	var apps []struct {
		Name string `json:"name"`
	}
	if err := json.Unmarshal([]byte(b.expect(0, "apps --json --user mallory")), &apps); err != nil || apps[0].Name != name {
		t.Errorf("JSON lost the name: %q, %v", apps, err)
	}
}

func TestDiscoveryAndConfiguration(t *testing.T) {
	b := newBench(t)
	delete(b.environment, "YARNTOP_RM")
	b.expect(1, "apps", "no cluster found", "YARNTOP_RM", "config.yaml", "yarn-site.xml", "--demo")
	b.configure("\uFEFFdefault: prod\r\nstuck-after: 1h\r\nclusters:\r\n  prod:\r\n    rm: [URL]\r\n    read-only: yes\r\n    as: admin\r\n")
	b.expect(0, "status --json", `"cluster": "prod"`, `"as": "admin"`, `"stuck": 0`)
	b.expect(1, "kill --yes {training}", "read-only")
	b.expect(1, "kill --yes --rm URL {training}", "read-only")
	b.expect(1, "apps --cluster dev", "it has: prod")
	for content, want := range map[string]string{
		"clusters:\n  prod:\n    rm: URL\n    readonly: true\n": `line 4: there is no key "readonly"`, "clusters:\n  prod:\n    rm: URL\n    read-only: maybe\n": "line 4",
		"version: 2\n": "upgrade yarntop", "interval: 2\n": "line 1", "clusters:\n\tprod:\n": "line 2", "clusters: {prod: {as: x}}": "needs rm or gateway",
	} {
		b.configure(content)
		b.expect(1, "apps --rm URL", "config.yaml", want)
	}
}

func TestSizingWithoutACluster(t *testing.T) {
	b := newBench(t)
	delete(b.environment, "YARNTOP_RM")
	b.expect(0, "size --nodes 6 --node-cores 16 --node-memory 64GB", "17 × 5c × 19g", "yarn.nodemanager.resource.memory-mb       64512", "maximum-allocation-mb      21504 or more", "[", "Left stranded")
	b.expect(0, "size --nodes 6 --yarn-vcores 15 --yarn-memory 64512m --format spark-submit", "--num-executors 17 --executor-cores 5 --executor-memory 19g")
	b.expect(0, "size --nodes 2 --node-cores 1 --node-memory 1g --json", `"recommended": null`, "Nothing fits")
}

// gatewayTo puts the story behind a Basic login and other paths, as Knox and HDInsight do.
func (b *bench) gatewayTo(paths ...string) {
	b.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if user, password, _ := r.BasicAuth(); user != "admin" || password != demo.Password || r.URL.Query().Has("user.name") {
			w.Header().Set("WWW-Authenticate", `Basic realm="gateway"`)
			w.WriteHeader(http.StatusUnauthorized)
			return true
		}
		r.URL.Path = strings.NewReplacer(paths...).Replace(r.URL.Path)
		return false
	}
}

func TestKnox(t *testing.T) {
	b := newBench(t)
	b.gatewayTo("/gateway/default/resourcemanager", "/ws")
	b.environment["YARNTOP_RM"] = b.url + "/gateway/default"
	b.expect(4, "apps", "--rm-user")
	b.expect(4, "apps --rm-user admin", "YARNTOP_RM_PASSWORD")
	b.configure("clusters: {knox: {rm: URL/gateway/default, rm-user: admin, rm-password-command: echo demo}}")
	b.expect(0, "kill --yes --cluster knox {training}", "as admin", "killed")
	b.expect(1, "logs --cluster knox 33", "yarn logs -applicationId {livy-session-4}")
}

func TestTheHDInsightGateway(t *testing.T) {
	b := newBench(t)
	b.gatewayTo("/yarnui/hn", "", "/yarnui", "")
	b.expect(0, "thrift list --gateway URL", "hn0.example\tstarted\t15872\t{hn0.example}")
	b.expect(0, "sessions --gateway URL", "session-4\tlivy-session-4\tana\tidle\t8")
	b.expect(0, "links --gateway URL 32", "URL/yarnui/hn/proxy/{training}/", "URL/sparkhistory/history/")
	b.expect(0, "size --gateway URL {daily-export}", "from the History Server")
}

// The Federation Router before 3.4 has no info, scheduler, attempts or state; from 3.4 it lists sub-clusters there.
func TestAFakeRouter(t *testing.T) {
	b := newBench(t)
	for _, reply := range []string{"", `{"clusterInfo":{"subCluster":[{}]},"scheduler":{"subCluster":[{}]}}`} {
		b.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			switch last := filepath.Base(r.URL.Path); {
			case reply != "" && (last == "info" || last == "scheduler"):
				_, _ = io.WriteString(w, reply)
			case r.Method == http.MethodGet && strings.Contains("info scheduler appattempts state conf", last):
				http.Error(w, "Code is not implemented", http.StatusInternalServerError)
			default:
				return false
			}
			return true
		}
		b.expect(0, "status", "6 up", "The queues could not be read")
		b.expect(0, "why 36", "unknown", "AM resource limit exceeded")
		b.expect(1, "queues", "the queues cannot be read")
		b.expect(0, "kill --yes "+b.Submit(demo.App{Queue: "default", AM: 1024}), "\tdone\tkilled")
	}
}

func TestRecordAndReplay(t *testing.T) {
	b := newBench(t)
	file := filepath.Join(t.TempDir(), "incident.rec")
	live := b.expect(0, "why")
	b.expect(0, "record -o "+file, "Saved 1 frame")
	b.expect(1, "record -o "+file, "exists already")
	b.End(b.IDs["training"], "KILLED")
	if replayed := b.expect(0, "why --replay "+file); replayed != live {
		t.Errorf("live:\n%s\nreplayed:\n%s", live, replayed)
	}
	for _, line := range []string{"status", "apps --state ALL", "queues", "nodes", "users", "size", "size 32", "links"} {
		b.expect(0, line+" --replay "+file)
	}
	b.expect(1, "kill --yes --replay "+file+" {training}", "read-only")
}
