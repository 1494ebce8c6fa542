package yarnclient_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/yarntop/yarntop/fixtures/recording"
	"github.com/yarntop/yarntop/fixtures/samples"
	"github.com/yarntop/yarntop/yarnclient"
)

var then = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// answering is a client that gets these bodies, by path.
func answering(replies map[string]string) *yarnclient.Client {
	frame := recording.Frame{At: then, Replies: map[string]jsontext.Value{}}
	for path, body := range replies {
		frame.Replies[path] = []byte(body)
	}
	return recording.Play(frame).Client()
}

var allStates = append(append([]yarnclient.State{}, yarnclient.LiveStates...), yarnclient.EndedStates...)

func listOf(t testing.TB, body string) ([]*yarnclient.App, error) {
	return answering(map[string]string{"/apps?ended": body}).Apps(t.Context(), yarnclient.AppQuery{States: allStates})
}

const oneApp = `{"id":"application_1_0007","state":"RUNNING","name":123,"startedTime":"5","allocatedMB":"2048","queueUsagePercentage":%s,"m":{"entry":1,"entry":2},"diagnostics":"NaN INF \" INF"}`

func TestEveryShapeOfAList(t *testing.T) {
	for _, body := range []string{`{"apps":null}`, `{"apps":{}}`, `{"apps":""}`, `{"apps":{"app":[]}}`, `{"apps":{"app":{ }}}`, `{"apps":{"app":null}}`} {
		if apps, err := listOf(t, body); err != nil || len(apps) != 0 {
			t.Errorf("%s: %v, %v", body, apps, err)
		}
	}
	for _, number := range []string{"1.5", "NaN", "INF", "-INF", "Infinity", `"NaN"`} {
		for _, shape := range []string{`{"apps":{"app":[%s]}}`, `{"apps":{"app":%s}}`} {
			apps, err := listOf(t, fmt.Sprintf(shape, fmt.Sprintf(oneApp, number)))
			if err != nil || len(apps) != 1 || apps[0].Name != "123" || apps[0].Usage.Value.Held.MB != 2048 || apps[0].Diagnostics != `NaN INF " INF` {
				t.Errorf("%s in %s: %v, %v", number, shape, apps, err)
			}
		}
	}
}

func TestNothingElseReadsAsAnEmptyCluster(t *testing.T) {
	for body, want := range map[string]string{
		`<!DOCTYPE html><form>`: "login form", `{"status":"ok"}`: "not a ResourceManager's", `[]`: "cannot read", ` `: "cannot read",
		`{"apps":{"app":[{"id":"application_1_1","sta`: "unexpected EOF", `{"apps":"log in first"}`: "text where an object belongs",
		`There is no active RM right now.`: "no active RM", `{"apps":{"app":[{"id":"../x","state":"NEW"}]}}`: "not an application",
		`{"apps":{"app":[null]}}`: "not an application", `{"apps":{"x":` + strings.Repeat("[", 20_000): "depth",
	} {
		if _, err := listOf(t, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", body, err, want)
		}
	}
}

func TestHiddenRowsHaveNoFiguresAndMatchNoAge(t *testing.T) {
	apps, err := listOf(t, `{"apps":{"app":[{"id":"application_1_1","state":"ACCEPTED","startedTime":0,"elapsedTime":0,"allocatedMB":0}]}}`)
	if err != nil || !apps[0].Hidden || apps[0].Usage.Known || apps[0].Age(then).Known || (yarnclient.Filter{OlderThan: time.Second}).Matches(apps[0], then.Add(time.Hour)) {
		t.Errorf("%+v, %v", apps, err)
	}
}

func TestSampleApplications(t *testing.T) {
	for file, want := range map[string]string{
		"knox/apps.json": "FINISHED -|RUNNING 4608|FAILED -", "eagle/spark-running-apps.json": "RUNNING 3113984",
		"eagle/mapreduce-running-apps.json": "RUNNING", "hadoop-cli/apps-hadoop2.json": "FINISHED -", "hadoop-cli/apps-hadoop3.json": "FINISHED -",
	} {
		apps, err := listOf(t, string(samples.Read(t, file)))
		var got []string
		for _, app := range apps {
			held := "-"
			if app.Usage.Known {
				held = fmt.Sprint(app.Usage.Value.Held.MB)
			}
			got = append(got, string(app.State)+" "+held)
		}
		for part := range strings.SplitSeq(want, "|") {
			if err != nil || !strings.Contains(strings.Join(got, "|"), part) {
				t.Errorf("%s: got %v, %v; want %s", file, got, err, part)
			}
		}
	}
}

func sampleSnapshot(t *testing.T, files map[string]string) *yarnclient.Snapshot {
	t.Helper()
	replies, parts := map[string]string{}, yarnclient.Part(0)
	for path, file := range files {
		replies[path] = string(samples.Read(t, file))
		parts |= map[string]yarnclient.Part{"/info": yarnclient.PartInfo, "/metrics": yarnclient.PartMetrics, "/nodes": yarnclient.PartNodes, "/scheduler": yarnclient.PartQueues}[path]
	}
	s, err := answering(replies).Fetch(t.Context(), parts, nil)
	if err != nil || len(s.Missing) > 0 {
		t.Fatal(files, err, s)
	}
	return s
}

func TestSampleClusters(t *testing.T) {
	check := func(what string, got, want any) {
		t.Helper()
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	queues := func(file string) *yarnclient.Scheduler {
		return sampleSnapshot(t, map[string]string{"/scheduler": file}).Scheduler
	}
	count := func(s *yarnclient.Scheduler, is func(*yarnclient.Queue) bool) (n int) {
		for queue := range s.Queues() {
			if queue.Parent != nil && is(queue) {
				n++
			}
		}
		return n
	}
	all := func(*yarnclient.Queue) bool { return true }

	old := sampleSnapshot(t, map[string]string{"/info": "knox/cluster-info.json", "/metrics": "knox/cluster-metrics.json", "/nodes": "knox/nodes.json", "/scheduler": "knox/scheduler.json"})
	check("Hadoop 2.4", []any{old.Info.Version, old.Metrics.HasVCores, len(old.Nodes), old.Scheduler.Queue("default").Shares[""].AMLimit.Known}, "[2.4.0.2.1.1.0-390 false 1 false]")
	check("its guarantee", old.Scheduler.Queue("default").Shares[""].Guarantee, old.Nodes[0].Total)
	check("vcores", sampleSnapshot(t, map[string]string{"/metrics": "dd-agent/cluster-metrics.json"}).Metrics.Allocated, "{0 1}")
	check("no nodes", len(sampleSnapshot(t, map[string]string{"/nodes": "openpai/nodes-empty.json"}).Nodes), 0)
	check("counted CPU", queues("dd-agent/scheduler.json").EnforcesVCores, yarnclient.Known(true))

	labelled := sampleSnapshot(t, map[string]string{"/scheduler": "openpai/scheduler-labels.json", "/nodes": "openpai/nodes-labels.json"})
	share := labelled.Scheduler.Queue("default").Shares[""]
	check("labels", []any{len(labelled.Partitions()), share.AMUsed.Value.VCores, share.AMLimit.Value.VCores, labelled.Scheduler.Queue("default").PendingApps, labelled.EnforcesVCores()}, "[2 11 11 2 true]")
	check("vcores in use", sampleSnapshot(t, map[string]string{"/scheduler": "openpai/scheduler.json", "/nodes": "openpai/nodes.json"}).Scheduler.Root.Shares[""].Used.VCores, 9)

	fair := queues("kylin/scheduler-fair.json").Queue("root.users.root")
	check("Fair", []any{fair.PendingApps, fair.Shares[""].Used.VCores, fair.Shares[""].Ceiling.VCores, fair.Policy, fair.Shares[""].AMUsed.Known}, "[18 24 24 drf false]")
	nested := queues("kylin/scheduler-capacity.json")
	check("nested", []int{count(nested, all), count(nested, func(q *yarnclient.Queue) bool { return q.Stopped })}, "[11 5]")
	check("at the user limit", count(queues("hadoop-cli/scheduler-user-limit.json"), func(q *yarnclient.Queue) bool {
		return q.Users["hive"].Used[""].MB == 148480 && q.Users["hive"].Limit.MB == 144384
	}), 1)
	large := queues("hadoop-cli/scheduler-large.json")
	check("large", []any{count(large, all), large.Queue("benchmark").Shares[""].Used.MB, large.Queue("dart").Shares[""].AMLimit.Value.MB}, "[18 -327680 1439744]")
	perUser := queues("hadoop/scheduler-per-user.json")
	check("3.4", []any{perUser.Queue("root.b.b1").PendingApps, perUser.Queue("root.a.a1.a1c").Leaf, perUser.HidesAppLimits}, "[2 false false]")
	check("weights", queues("hadoop/scheduler-weight-mode.json").Root.Children[0].Mode, "weight")
	check("absolute", queues("hadoop/scheduler-absolute-mode.json").Root.Children[0].Mode, "absolute")
}

func TestSampleAttemptsAndContainers(t *testing.T) {
	const id = "application_1799055752133_0004"
	for file, want := range map[string]int{"containers-3.4.1.json": 3, "containers-3.5.0.json": 2, "containers-one-3.4.1.json": 1} {
		detail, err := answering(map[string]string{
			"/apps/" + id + "/appattempts": string(samples.Read(t, "lab-spark/appattempts-failed-twice.json")),
			"/apps/" + id + "/appattempts/appattempt_1799055752133_0004_000002/containers": string(samples.Read(t, "lab-spark/"+file)),
		}).Detail(t.Context(), id)
		if err != nil || len(detail.Attempts) != 2 || len(detail.Containers) != want || detail.Containers[0].Size.MB < 1024 {
			t.Errorf("%s: %+v, %v", file, detail, err)
		}
	}
	detail, err := answering(map[string]string{"/apps/" + id + "/appattempts": string(samples.Read(t, "knox/appattempts.json"))}).Detail(t.Context(), id)
	if err != nil || detail.Attempts[0].Number != 1 || detail.Attempts[0].AM.ID == "" {
		t.Errorf("%+v, %v", detail, err)
	}
}

func TestAddressesAsPeopleGiveThem(t *testing.T) {
	for text, want := range map[string]string{
		" RM1 ": "http://rm1:8088/ws/v1/cluster", "rm1:8090": "https://rm1:8090/ws/v1/cluster", "[::1]": "http://[::1]:8088/ws/v1/cluster",
		"http://rm:8088/cluster/app/application_1_2": "http://rm:8088/ws/v1/cluster", "rm:8088/ui2/#/yarn-apps": "http://rm:8088/ws/v1/cluster",
		"https://edge/prod/ws/v1/cluster/apps?x=1": "https://edge/prod/ws/v1/cluster", "https://x.example/yarnui/hn/cluster": "https://x.example/yarnui/ws/v1/cluster",
		"https://k:8443/gateway/default": "https://k:8443/gateway/default/resourcemanager/v1/cluster", "https://k:8443/gateway/default/yarn/": "https://k:8443/gateway/default/resourcemanager/v1/cluster",
		"https://k/gw/cdp/resourcemanager/v1/cluster": "https://k/gw/cdp/resourcemanager/v1/cluster",
		"ftp://rm": "", "rm:99999": "", "http://": "", "a b": "", "http://ops:secret@rm": "",
	} {
		endpoint, err := yarnclient.ParseEndpoint(text)
		if endpoint.API != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %q, %v", text, endpoint.API, err)
		}
	}
}

func FuzzEndpoint(f *testing.F) {
	f.Add("https://k:8443/gateway/default/yarn")
	f.Fuzz(func(t *testing.T, text string) {
		if endpoint, err := yarnclient.ParseEndpoint(text); err == nil && !strings.HasPrefix(endpoint.API, "http") {
			t.Errorf("%q became %q", text, endpoint.API)
		}
	})
}
