package spark

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/yarntop/yarntop/fixtures/demo"
	"github.com/yarntop/yarntop/fixtures/samples"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/transport"
	"github.com/yarntop/yarntop/yarnclient/wire"
)

func clientOf(t *testing.T, handler http.Handler, auth transport.Auth) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	endpoints, _ := yarnclient.ParseEndpoints(server.URL)
	way, _ := transport.New(transport.Options{})
	return NewClient(yarnclient.NewClient(yarnclient.Config{Endpoints: endpoints, Transport: way, Auth: auth}), way, func(context.Context) History { return History{} })
}

func running(id string) *yarnclient.App {
	return &yarnclient.App{ID: id, Type: "SPARK", State: yarnclient.Running}
}

func TestHungDriversAreLeftAlone(t *testing.T) {
	var requests atomic.Int32
	client := clientOf(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		<-r.Context().Done()
	}), nil)
	client.Timeout = 200 * time.Millisecond
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() { _, _ = client.Ask(t.Context(), running(fmt.Sprint("application_1_", i)), Automatic) })
	}
	all.Wait()
	sent := requests.Load()
	if sent > MaxTimeouts+MaxInFlight-1 || client.Due(running("application_1_99")) {
		t.Fatalf("%d requests went to hung drivers", sent)
	}
	var hung *yarnclient.App
	for id := range client.hung {
		hung = running(id)
	}
	if _, err := client.Ask(t.Context(), hung, OnDemand); !errors.Is(err, ErrHung) || requests.Load() != sent {
		t.Errorf("opening its screen asked it again: %v", err)
	}
	if _, _ = client.Ask(t.Context(), hung, Again); requests.Load() != sent+1 {
		t.Error("saying so did not ask it again")
	}
}

func TestNoSecretIsKept(t *testing.T) {
	story := demo.NewStory()
	facts, err := clientOf(t, story.Handler(), nil).Ask(t.Context(), running(story.IDs["training"]), OnDemand)
	if err != nil || facts.Config.HeapMB != 19456 || facts.Config.OverheadMB != 1945 || len(facts.Executors) != 12 || strings.Contains(fmt.Sprintf("%+v", facts), demo.StorageKey) {
		t.Errorf("%+v, %v", facts, err)
	}
}

func TestAHistoryServerThatAnApplicationNamesGetsNoCredentials(t *testing.T) {
	story := demo.NewStory()
	id, serve := story.IDs["daily-export"], story.Handler()
	history := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization")+r.Header.Get("Cookie") != "" {
			t.Error("it got credentials")
		}
		serve.ServeHTTP(w, r)
	}))
	defer history.Close()
	login := &transport.Basic{User: "ops", Password: func() (string, error) { return "secret", nil }}
	client := clientOf(t, http.RedirectHandler(history.URL+"/sparkhistory/history/"+id+"/1/", http.StatusFound), login)
	if facts, err := client.Ask(t.Context(), &yarnclient.App{ID: id, Type: "SPARK", State: yarnclient.Finished}, OnDemand); err != nil || !facts.FromHistory {
		t.Errorf("%+v, %v", facts, err)
	}
}

func TestEachReleaseReadsItsOwnKeys(t *testing.T) {
	properties := map[string]string{
		"spark.executor.memory": " 10G", "spark.executor.memoryOverheadFactor": "0.2", "spark.executor.minMemoryOverhead": "3g",
		"spark.memory.offHeap.enabled": "TRUE", "spark.memory.offHeap.size": "1073741824", "spark.executor.pyspark.memory": "512",
	}
	for version, want := range map[string][2]int64{"2.4.6": {1024, 0}, "3.0.3": {1024, 1024}, "3.5.5": {2048, 1024}, "4.1.2": {3072, 1024}} {
		if config := ConfigOf(properties, version); [2]int64{config.OverheadMB, config.ExtraMB} != want {
			t.Errorf("%s: got %+v", version, config)
		}
	}
	properties["spark.yarn.executor.memoryOverhead"], properties["spark.yarn.isPython"] = "100", "true"
	if config := ConfigOf(properties, "3.5.5"); config.OverheadMB != 100 || config.ExtraMB != 1536 {
		t.Errorf("got %+v", config)
	}
}

func TestDeaths(t *testing.T) {
	for text, want := range map[string]Death{
		"Container killed by YARN for exceeding physical memory limits. 5 GB of 5 GB": OverContainer, "exceeding memory limits. 9 GB of 8 GB virtual memory used": NotOfMemory,
		"Container from a bad node: c. Exit status: 52. Diagnostics": OutOfHeap, "Exit status: 143. Possible causes": Terminated, "Exit status: 137.": KilledBySignal,
		"Executor killed by driver.": NotOfMemory, "Container marked as failed: Exit status: -100": NotOfMemory,
	} {
		if got := deathOf(strings.Join(telling.FindAllString(text, -1), " ")); got != want {
			t.Errorf("%s: got %d", text, got)
		}
	}
}

func TestSamples(t *testing.T) {
	for file, want := range map[string][2]int64{"executors-peak-metrics": {3, 939}, "executors-driver-only": {0, 0}, "executors-no-peaks": {2, 0}} {
		var reply executorsReply
		err := wire.Decode(bytes.NewReader(samples.Read(t, "spark/"+file+".json")), &reply)
		var got [2]int64
		for _, executor := range reply.executors(time.Now()) {
			got = [2]int64{got[0] + 1, max(got[1], executor.PeakHeapMB)}
		}
		if err != nil || got[0] < want[0] || got[1] > want[1] || got[1] < want[1]-1 {
			t.Errorf("%s: got %v, %v", file, got, err)
		}
	}
	for file, want := range map[string]int64{"spark/environment.json": 1024, "lab-spark/spark-environment-trimmed.json": 19456} {
		var reply environmentReply
		if err := wire.Decode(bytes.NewReader(samples.Read(t, file)), &reply); err != nil || reply.config("3.5").HeapMB != want {
			t.Errorf("%s: got %+v, %v", file, reply.config("3.5"), err)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add("99999999999999t", "0.1")
	f.Fuzz(func(t *testing.T, size, factor string) {
		config := ConfigOf(map[string]string{"spark.executor.memory": size, "spark.executor.memoryOverheadFactor": factor, "spark.executor.cores": size}, "3.5")
		if config.HeapMB < 0 || config.OverheadMB < 384 || config.Cores < 1 {
			t.Errorf("got %+v", config)
		}
	})
}
