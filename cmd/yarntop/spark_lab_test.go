//go:build lab

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/yarntop/yarntop/fixtures/fakeambari"
	"github.com/yarntop/yarntop/fixtures/lab"
)

type sizeAnswer struct {
	Recommended struct {
		Executors   int64 `json:"executors"`
		Cores       int64 `json:"cores"`
		HeapMB      int64 `json:"heapMB"`
		ContainerMB int64 `json:"containerMB"`
	} `json:"recommended"`
	Actual struct {
		Executors   int64  `json:"executors"`
		Cores       int64  `json:"cores"`
		HeapMB      int64  `json:"heapMB"`
		ContainerMB int64  `json:"containerMB"`
		Source      string `json:"source"`
	} `json:"actual"`
	Needs []struct {
		Kind     string            `json:"kind"`
		Evidence string            `json:"evidence"`
		Settings map[string]string `json:"settings"`
	} `json:"needs"`
}

// sparkLab is real Spark on two nodes that each hold one large executor, which keeps the JVMs few.
type sparkLab struct {
	*lab.Spark
	*operator
}

func (s sparkLab) on(t *testing.T) sparkLab {
	o := *s.operator
	o.t = t
	return sparkLab{s.Spark, &o}
}

func (s sparkLab) await(id, what string, met func(listedApp) bool) {
	s.t.Helper()
	lab.Await(s.t, id+" "+what, func() bool { return met(s.app(id)) })
}

func ended(app listedApp) bool { return app.MemoryMB == nil && app.FinalStatus != "UNDEFINED" }

// grantedInFull waits for the executors that were recommended, compares them with Spark's own account, and ends the job.
func (s sparkLab) grantedInFull(id, options string) {
	s.t.Helper()
	want := decoded[sizeAnswer](s.operator, "size "+options).Recommended
	s.await(id, "to get its executors", func(app listedApp) bool { return app.Containers != nil && *app.Containers == want.Executors+1 })
	var got sizeAnswer
	lab.Await(s.t, "Spark's API", func() bool { got = decoded[sizeAnswer](s.operator, "size "+id); return got.Actual.Source == "spark" })
	am := *s.app(id).MemoryMB - want.Executors*want.ContainerMB
	if a := got.Actual; a.Executors != want.Executors || a.Cores != want.Cores || a.HeapMB != want.HeapMB || a.ContainerMB != want.ContainerMB || am != 1024 && am != 2048 {
		s.t.Errorf("recommended %+v, granted %+v with %d MB left for the AM", want, a, am)
	}
	s.expect(0, "why "+id, "waits for nothing")
}

// advise runs a job to its end, and returns what its history says that it needs.
func (s sparkLab) advise(settings map[string]string, job ...string) (sizeAnswer, listedApp) {
	s.t.Helper()
	var arguments []string
	for key, value := range settings {
		arguments = append(arguments, "--conf", key+"="+value)
	}
	_, id := s.Submit(append(append(arguments, s.JobFile()), job...)...)
	s.await(id, "to end", ended)
	var answer sizeAnswer
	lab.Await(s.t, "the History Server", func() bool {
		response, err := http.Get(s.HistoryURL + "/api/v1/applications?status=completed")
		if err != nil || !strings.Contains(readAll(response), id) {
			return false
		}
		answer = decoded[sizeAnswer](s.operator, "size "+id)
		return answer.Actual.Source == "history"
	})
	s.t.Logf("%v %v: %+v", job, settings, answer.Needs)
	return answer, s.app(id)
}

func readAll(response *http.Response) string {
	defer func() { _ = response.Body.Close() }()
	var text strings.Builder
	_ = response.Write(&text)
	return text.String()
}

// adviceHolds expects one kind of advice, applies it, and expects the job then to succeed without the same advice again.
func (s sparkLab) adviceHolds(kind string, settings map[string]string, job ...string) sizeAnswer {
	s.t.Helper()
	answer, _ := s.advise(settings, job...)
	if answer.Needs[0].Kind != kind {
		s.t.Fatalf("the advice is %+v, not %s", answer.Needs, kind)
	}
	for key, value := range answer.Needs[0].Settings {
		settings[key] = value
	}
	answer, app := s.advise(settings, job...)
	if app.FinalStatus != "SUCCEEDED" || answer.Needs[0].Kind == kind || answer.Needs[0].Kind == "more-heap" {
		s.t.Errorf("with the advice it ended %s, and is told %+v", app.FinalStatus, answer.Needs)
	}
	return answer
}

func startSpark(t *testing.T, l *lab.Lab, site lab.Properties, environment ...string) sparkLab {
	spark := l.Spark(lab.Cluster{Nodes: lab.Nodes(2, 24576, 6), Site: site, Queues: lab.Properties{"maximum-am-resource-percent": "1"}})
	return sparkLab{spark, onHeadNode(t, spark.RM, environment...)}
}

func TestRealSparkSizing(t *testing.T) {
	shared := startSpark(t, lab.New(t), nil)
	t.Run("spark-submit is granted what was predicted", func(t *testing.T) {
		s := shared.on(t)
		_, id := s.Submit(append(strings.Fields(s.expect(0, "size --format spark-submit")), s.JobFile(), "idle", "600")...)
		s.grantedInFull(id, "")
		s.open().See("2 × 5c × 20g").Type("s").See("from Spark", "--num-executors 2")
		s.expect(0, "kill --yes "+id)
	})
	t.Run("so is spark-defaults, in cluster mode", func(t *testing.T) {
		s := shared.on(t)
		const options = "--deploy-mode cluster --pyspark"
		file := s.write("defaults.conf", s.Defaults()+s.expect(0, "size --format spark-defaults "+options))
		_, id := s.Submit("--properties-file", file, s.JobFile(), "idle", "600")
		s.grantedInFull(id, options)
		s.expect(0, "kill --yes "+id)
	})
	t.Run("an oversized job, which then is fine", func(t *testing.T) {
		settings := map[string]string{"spark.executor.instances": "1", "spark.executor.cores": "4", "spark.executor.memory": "8g"}
		if after := shared.on(t).adviceHolds("less-heap", settings, "busy", "36"); after.Needs[0].Kind != "fine" {
			t.Errorf("then it is told %+v", after.Needs)
		}
	})
	t.Run("a job that runs out of heap", func(t *testing.T) {
		shared.on(t).adviceHolds("more-heap", map[string]string{"spark.executor.instances": "1", "spark.executor.memory": "768m", "spark.task.maxFailures": "1"}, "hungry")
	})
	t.Run("a job that idles", func(t *testing.T) {
		shared.on(t).adviceHolds("fewer-executors", map[string]string{"spark.executor.instances": "2", "spark.executor.cores": "2"}, "idle", "32")
	})
}

func TestRealSparkServices(t *testing.T) {
	shared := startSpark(t, lab.New(t), nil)
	t.Run("a Livy batch", func(t *testing.T) {
		s := shared.on(t)
		livy := s.Livy()
		body := strings.Replace(s.expect(0, "size --format livy"), "{", fmt.Sprintf(`{"file":%q,"args":["idle","600"],`, s.JobFile()), 1)
		request, _ := http.NewRequest(http.MethodPost, livy+"/batches", strings.NewReader(body))
		request.Header = http.Header{"X-Requested-By": {"test"}, "Content-Type": {"application/json"}}
		if response, err := http.DefaultClient.Do(request); err != nil || !strings.Contains(readAll(response), "201 Created") {
			t.Fatalf("Livy refused %s: %v", body, err)
		}
		var sessions []struct {
			App string `json:"app"`
		}
		lab.Await(t, "the batch's application", func() bool {
			sessions = decoded[[]struct {
				App string `json:"app"`
			}](s.operator, "sessions --livy "+livy)
			return sessions[0].App != ""
		})
		s.grantedInFull(sessions[0].App, "--deploy-mode cluster")
		s.expect(0, "sessions stop batch-0 --yes --livy "+livy, sessions[0].App+" has ended")
	})
	t.Run("a Thrift Server, through the fake Ambari", func(t *testing.T) {
		s := shared.on(t)
		ambari := fakeambari.New("lab", "localhost", "standby.example")
		ambari.Components = []*fakeambari.Component{{Service: "SPARK2", Name: "SPARK2_THRIFTSERVER", Host: "localhost", State: "INSTALLED", Desired: "INSTALLED", Maintenance: "OFF"}}
		var server *lab.Process
		var id string
		orders := make(chan string)
		ambari.Script = func(command string, _ fakeambari.Component) error { orders <- command; return nil }
		web := httptest.NewServer(ambari)
		defer web.Close()
		s.environment = append(s.environment[:len(s.environment):len(s.environment)], "YARNTOP_AMBARI_PASSWORD=lab")

		start := s.open("thrift", "start", "--yes", "--ambari", web.URL)
		<-orders
		server, id = s.ThriftServer("--num-executors", "1")
		start.See("started; " + id)
		s.await(id, "to get its executor", func(app listedApp) bool { return *app.Containers == 2 })
		lab.Await(t, "its host to be known", func() bool {
			return strings.Contains(s.expect(0, "thrift list --ambari "+web.URL), "localhost\tstarted\t3072\t"+id)
		})
		stop := s.open("thrift", "stop", "--ambari", web.URL).See("Frees 3 GiB", "Type thrift").Type("thrift\r")
		<-orders
		if err := server.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		stop.See("stopped; " + id)
		s.expect(0, "status", " 0/48 GiB")
	})
}

func TestRealLogsBehindSPNEGO(t *testing.T) {
	l := lab.New(t)
	kdc := l.KDC()
	s := startSpark(t, l, kdc.SPNEGO().With(lab.Properties{"hadoop.security.auth_to_local": "RULE:[1:$1]\nRULE:[2:$1]"}), "KRB5_CONFIG="+kdc.Config, "KRB5CCNAME="+kdc.Kinit("root", time.Hour))
	inCluster := []string{"--deploy-mode", "cluster", "--num-executors", "1"}

	_, failed := s.Submit(append(inCluster, "--conf", "spark.yarn.maxAppAttempts=2", s.JobFile(), "raises")...)
	s.await(failed, "to fail", ended)
	lab.Await(t, "log aggregation", func() bool { _, stderr, _ := s.try("logs", failed); return strings.Contains(stderr, "last exception") })
	if out := s.expect(0, "logs "+failed, "ValueError: the input has no column"); !strings.HasPrefix(out, "Traceback") {
		t.Errorf("it does not start at the exception:\n%s", out)
	}
	lab.Await(t, "the first attempt's log", func() bool {
		stdout, _, _ := s.try("logs", failed, "--attempt", "1", "--file", "stdout")
		return strings.HasPrefix(stdout, "about to fail")
	})
	s.open().See("No applications").Type("e").See("FAILED").Type("l").See("stdout", "ValueError")

	_, talker := s.Submit(append(inCluster, s.JobFile(), "talks", "1024")...)
	lab.Await(t, "a gigabyte of log", func() bool {
		stdout, _, _ := s.try("logs", talker, "--file", "stdout", "--tail", "1")
		return strings.HasPrefix(stdout, "tick")
	})
	whole := s.command("logs", talker, "--file", "stdout")
	var count byteCount
	whole.Stdout = &count
	if err := whole.Run(); err != nil || count < 1<<30 || peakMB(whole) > 64 {
		t.Errorf("printed %d bytes in %d MB of memory: %v", count, peakMB(whole), err)
	}
	t.Logf("printed %d bytes in %d MB of memory and %v of CPU", count, peakMB(whole), whole.ProcessState.UserTime()+whole.ProcessState.SystemTime())
	next := func() string {
		var number int
		_, _ = fmt.Sscanf(s.expect(0, "logs --file stdout --tail 1 "+talker), "tick %d", &number)
		return fmt.Sprint("tick ", number+3)
	}
	s.open("logs", talker, "--file", "stdout", "--tail", "2", "-f").See(next())
	s.open().See("RUNNING").Type("l").See("stderr", "following").Type("o").See("Which log?").Type("j\r").See("stdout", next())
}

type byteCount int64

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}
