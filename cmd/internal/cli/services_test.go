package cli

import (
	"errors"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/yarntop/yarntop/fixtures/demo"
	"github.com/yarntop/yarntop/fixtures/fakeambari"
	"github.com/yarntop/yarntop/fixtures/fakelivy"
)

const thriftServer = "SPARK2_THRIFTSERVER"

func withAmbari(t *testing.T) *bench {
	b := newBench(t)
	delete(b.environment, "YARNTOP_RM")
	b.configure("default: c\nclusters: {c: {rm: URL, ambari: URL, livy: URL/livy}}")
	return b
}

func TestThriftStopsAndStartsOnEveryHost(t *testing.T) {
	b := withAmbari(t)
	b.expect(0, "thrift stop --dry-run", "Frees 17 GiB")
	b.expect(1, "thrift stop --yes --read-only", "read-only")
	b.expect(1, "thrift stop --yes --host hn9", "hn0.example, hn1.example")
	if b.writes.Load() > 0 {
		t.Fatal("something was written")
	}
	b.Ambari.Find(thriftServer, demo.SecondHead).Maintenance = "ON"
	b.expect(0, "thrift stop --yes", "stopped; {hn0.example} has ended", "stopped; {hn1.example} has ended")
	b.expect(0, "thrift stop --yes --host HN0", "was already stopped")
	b.expect(0, "thrift start --yes", "is running", "hn1.example is in maintenance mode and is left out")
	b.expect(0, "thrift list", "hn0.example\tstarted\t1536", "hn1.example\tstopped\t0")
	b.expect(0, "jupyter restart --yes", "JUPYTER_MASTER@hn0.example\tdone\trestarted")
}

func TestAPartialResultSaysWhichHostIsInWhichState(t *testing.T) {
	b := withAmbari(t)
	agent := b.Ambari.Script
	b.Ambari.Script = func(command string, component fakeambari.Component) error {
		if component.Host == demo.SecondHead {
			return errors.New("pid file is not writable")
		}
		return agent(command, component)
	}
	b.expect(3, "thrift stop --yes", "@hn0.example\tdone", "@hn1.example\tfailed", "FAILED: ExecutionFailed: pid file is not writable; it is now started")
	b.Ambari.Find(thriftServer, demo.SecondHead).State = "UNKNOWN"
	b.expect(3, "thrift stop --yes --host hn1", "it is UNKNOWN in Ambari")
}

func TestSeveralSparkServicesNeedAChoice(t *testing.T) {
	b := withAmbari(t)
	b.Ambari.Add("SPARK3", "SPARK3_THRIFTSERVER", demo.FirstHead).State = "INSTALLED"
	b.expect(1, "thrift stop --yes", "--service: SPARK2 or SPARK3")
	b.expect(0, "thrift stop --yes --service spark2 --host hn0", "{hn0.example} has ended")
	b.expect(1, "defaults set --yes --service SPARK3 --executors 3", "no such configuration type")
}

func TestAWrongPasswordIsTriedOnce(t *testing.T) {
	b := withAmbari(t)
	b.environment["YARNTOP_AMBARI_PASSWORD"] = "wrong"
	if b.expect(4, "thrift stop --yes", "refused the login of admin"); b.Ambari.FailedLogins != 1 {
		t.Errorf("%d logins failed", b.Ambari.FailedLogins)
	}
	b.expect(0, "kill --yes {hn0.example}", "`yarntop thrift stop`", "killed")
}

func TestTuningKeepsAllElseAndCanBeUndone(t *testing.T) {
	b := withAmbari(t)
	const conf, env = "spark2-thrift-sparkconf", "spark2-env"
	confBefore, envBefore := b.Ambari.Desired(conf), b.Ambari.Desired(env)
	same := func(configType string, before fakeambari.Config, changed map[string]string) {
		t.Helper()
		want, got := maps.Clone(before.Properties), b.Ambari.Desired(configType)
		maps.Copy(want, changed)
		if diff := cmp.Diff(want, got.Properties) + cmp.Diff(before.Attributes, got.Attributes); diff != "" {
			t.Errorf("%s: %s", configType, diff)
		}
	}
	b.expect(0, "thrift tune", "14g", "HDInsight's stated default")
	b.expect(1, "thrift tune --yes --min-executors 9 --max-executors 4", "Spark would refuse to start")
	b.expect(1, "thrift tune --yes --executor-memory 64g", "more than a node")
	b.expect(1, "thrift tune --yes --driver-memory 4g;reboot", "not a size")
	b.expect(0, "thrift stop --yes --host hn1")
	b.expect(0, "thrift tune --yes --max-executors 8 --driver-memory 6GB --restart", `maxExecutors  "1024" → "8"`, "@hn0.example\tdone\trestarted")
	same(conf, confBefore, map[string]string{"spark.dynamicAllocation.maxExecutors": "8"})
	same(env, envBefore, map[string]string{"spark_thrift_cmd_opts": "--conf spark.ui.port=4050 --driver-memory 6g"})
	if state := b.Ambari.Find(thriftServer, demo.SecondHead).State; state != "INSTALLED" {
		t.Errorf("the stopped server is %s", state)
	}
	b.expect(0, "thrift tune --yes --driver-memory 8g", "not in effect yet")
	same(env, envBefore, map[string]string{"spark_thrift_cmd_opts": "--conf spark.ui.port=4050 --driver-memory 8g"})
	b.expect(0, "thrift undo --yes")
	same(conf, confBefore, map[string]string{"spark.dynamicAllocation.maxExecutors": "8"})
	b.expect(0, "thrift undo --yes")
	same(conf, confBefore, nil)
	same(env, envBefore, nil)
	b.expect(1, "thrift undo --yes", "nothing to undo")
}

func TestAChangeThatWasPartlySavedOverIsNotHalfUndone(t *testing.T) {
	b := withAmbari(t)
	b.expect(0, "thrift tune --yes --max-executors 8 --driver-memory 6g", "--driver-memory not set → --driver-memory 6g")
	theirs := b.Ambari.Desired("spark2-env")
	theirs.Tag = "version1799000000000"
	b.Ambari.Save(theirs)
	b.expect(1, "thrift undo --yes", "someone has saved spark2-env")
}

func TestAScriptThatRunsAgainRestartsNothing(t *testing.T) {
	b := withAmbari(t)
	b.expect(0, "thrift tune --yes --max-executors 8 --restart", "restarted")
	b.expect(0, "thrift tune --yes --max-executors 8 --restart", "nothing needs a restart")
}

func TestTuningSaysHowFarTheThriftServersCouldGrow(t *testing.T) {
	b := withAmbari(t)
	b.expect(0, "thrift tune --max-executors 2 --dry-run", "could then hold 14 GiB; now all that their queue grants")
	b.expect(0, "thrift tune --max-executors 2 --yes")
	b.expect(0, "thrift tune --max-executors 2 --driver-memory 6g --dry-run", "could then hold 14 GiB; now 14 GiB")
}

func TestASaveThatTimesOutIsNotCalledFailed(t *testing.T) {
	b := withAmbari(t)
	b.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPut {
			w.WriteHeader(http.StatusGatewayTimeout)
		}
		return r.Method == http.MethodPut
	}
	b.expect(3, "defaults set --apps 4 --yes --json", `"unconfirmed"`, "may yet take effect")
}

func TestDefaults(t *testing.T) {
	b := withAmbari(t)
	const defaults = "spark2-defaults"
	b.Ambari.Groups = map[string]*fakeambari.Config{"big": {Type: defaults, Tag: "group", Properties: map[string]string{"spark.executor.memory": "8g"}}}
	b.expect(0, "defaults show --json", `"appsThatFit": 42`, `"current": "3072m"`, `"recommended": "19g"`)
	b.expect(0, "defaults set --apps 4 --yes", "Config group big overrides spark.executor.memory")
	b.expect(0, "defaults show", "4 default applications run in full at once")
	if strings.Contains(b.expect(0, "defaults undo --dry-run"), "SECRET") {
		t.Error("a password's reference is shown")
	}

	saved := false
	b.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/config_groups") && !saved {
			saved = true
			b.Ambari.Lock()
			defer b.Ambari.Unlock()
			b.Ambari.Save(fakeambari.Config{Type: defaults, Tag: "colleague", Properties: map[string]string{"theirs": "kept"}})
		}
		return false
	}
	b.expect(3, "defaults set --executors 1 --yes", "someone else has saved")
	b.expect(1, "defaults undo --yes", "nothing to undo")
	if tag := b.Ambari.Desired(defaults).Tag; tag != "colleague" {
		t.Errorf("their save was replaced by %s", tag)
	}
}

func TestLivy(t *testing.T) {
	b := withAmbari(t)
	for id := range 250 {
		b.Livy.Sessions = append(b.Livy.Sessions, &fakelivy.Session{ID: 11 + id, State: "dead", Kind: "spark"})
	}
	if rows := strings.Count(b.expect(0, "sessions", "ana\tidle\t8100\t22528\t{livy-session-4}"), "\n"); rows != 252 {
		t.Errorf("%d rows", rows)
	}
	b.expect(0, "sessions --idle-after 3h", "ana\tidle\t\t")
	b.expect(1, "sessions stop 11 --yes", "session-11 or batch-11")

	b.expect(0, "sessions stop 4 batch-11 --yes", "Frees 44 GiB", "stopped; {livy-session-4} has ended", "stopped; {clickstream-ingest} has ended")
}
