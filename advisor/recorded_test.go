package advisor

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/advisor/sizing"
	"github.com/yarntop/yarntop/fixtures/recording"
	"github.com/yarntop/yarntop/fixtures/samples"
	"github.com/yarntop/yarntop/yarnclient"
	"github.com/yarntop/yarntop/yarnclient/wire"
)

func inquire(t testing.TB, frame recording.Frame) *Inquiry {
	t.Helper()
	client := recording.Play(frame).Client()
	s, err := client.Fetch(t.Context(), yarnclient.Everything, nil)
	if err != nil {
		t.Fatal(err)
	}
	return &Inquiry{Snapshot: s, Details: client.Details(t.Context(), IDs(s.Apps)), Now: frame.At}
}

func recorded(t testing.TB, name string) recording.Frame {
	t.Helper()
	file, err := recording.Open(filepath.Join("testdata", name+".yarntop"))
	if err != nil {
		t.Fatal(err)
	}
	frame, err := file.Frame(0)
	if err != nil {
		t.Fatal(err)
	}
	return frame
}

// verdict is an answer that the lab's real ResourceManager bore out when the recording beside it was made.
type verdict struct {
	App   string           `json:"app"`
	Cause scheduling.Cause `json:"cause"`
	// Others must be among the causes that it lists besides.
	Others  []scheduling.Cause `json:"others"`
	Actions []Action           `json:"actions"`
	Kills   int                `json:"kills"`
	Value   string             `json:"value"`
}

func verdictOf(answer Explanation) verdict {
	v := verdict{App: answer.App, Cause: answer.Cause, Actions: []Action{}}
	for _, remedy := range answer.Remedies {
		if v.Actions, v.Value = append(v.Actions, remedy.Action), v.Value+remedy.Value; remedy.Action == Kill {
			v.Kills = len(remedy.Apps)
		}
	}
	return v
}

// These recordings are in format version 1, and so also hold later releases to reading it.
func TestRecordedCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.json")
	if len(files) == 0 {
		t.Fatal("there are no recorded cases")
	}
	for _, file := range files {
		var want verdict
		content, err := os.ReadFile(file)
		if err != nil || json.Unmarshal(content, &want) != nil {
			t.Fatal(file, err)
		}
		inquiry := inquire(t, recorded(t, strings.TrimSuffix(filepath.Base(file), ".json")))
		answer, _ := inquiry.Solve(inquiry.Snapshot.App(want.App))
		got := verdictOf(answer)
		got.Others = slices.DeleteFunc(slices.Clone(want.Others), func(cause scheduling.Cause) bool { return !slices.Contains(answer.OtherCauses, cause) })
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", file, diff)
		}
	}
}

func TestSampleCases(t *testing.T) {
	files, _ := filepath.Glob(samples.Path(t, "lab-stuck/*.json"))
	for _, file := range files {
		var sample struct {
			App     string                    `json:"app"`
			Cause   scheduling.Cause          `json:"cause"`
			Kill    []string                  `json:"smallestKill"`
			At      int64                     `json:"recordedAtMs"`
			Replies map[string]jsontext.Value `json:"replies"`
		}
		if err := wire.Decode(bytes.NewReader(samples.Read(t, "lab-stuck/"+filepath.Base(file))), &sample); err != nil {
			t.Fatal(err)
		}
		inquiry := inquire(t, recording.Frame{At: time.UnixMilli(sample.At), Replies: sample.Replies})
		answer, _ := inquiry.Solve(inquiry.Snapshot.App(sample.App))
		if got := verdictOf(answer); got.Cause != sample.Cause || got.Kills != len(sample.Kill) {
			t.Errorf("%s: want %s and %d kills, got %+v", filepath.Base(file), sample.Cause, len(sample.Kill), answer)
		}
	}
}

func TestAMissingPartCostsOnlyWhatNeedsIt(t *testing.T) {
	for missing, want := range map[string]scheduling.Cause{"/nodes": scheduling.AMLimit, "/conf": scheduling.AMLimit, "/info": scheduling.AMLimit, "/scheduler": scheduling.Unknown} {
		frame := recorded(t, "am-limit")
		delete(frame.Replies, missing)
		inquiry := inquire(t, frame)
		answer, _ := inquiry.Solve(inquiry.Snapshot.Apps[2])
		if answer.Cause != want || !slices.ContainsFunc(answer.Evidence, func(text string) bool { return strings.Contains(text, "AM resource limit exceeded") }) {
			t.Errorf("without %s: %+v", missing, answer)
		}
	}
}

func TestTheFiguresOutrankTheText(t *testing.T) {
	frame := recorded(t, "am-limit")
	frame.Replies["/apps"] = bytes.ReplaceAll(frame.Replies["/apps"], []byte("Queue's AM resource limit exceeded"), []byte("User's AM resource limit exceeded, black listed"))
	inquiry := inquire(t, frame)
	if answer, _ := inquiry.Solve(inquiry.Snapshot.Apps[2]); answer.Cause != scheduling.AMLimit {
		t.Errorf("got %+v", answer)
	}
}

// FuzzReplies spoils one reply of a real cluster, and takes what is decoded through everything that is worked out from it.
func FuzzReplies(f *testing.F) {
	frames := []recording.Frame{recorded(f, "am-limit"), recorded(f, "fair-am-share"), recorded(f, "fragmentation")}
	paths := []string{"/apps", "/scheduler", "/nodes", "/metrics", "/conf"}
	for i := range len(frames) * len(paths) {
		f.Add(uint8(i), []byte(frames[i%len(frames)].Replies[paths[i%len(paths)]]))
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		whole := frames[int(which)%len(frames)]
		frame := recording.Frame{At: whole.At, Replies: map[string]jsontext.Value{paths[int(which)%len(paths)]: body}}
		for path, reply := range whole.Replies {
			if frame.Replies[path] == nil {
				frame.Replies[path] = reply
			}
		}
		s, err := recording.Play(frame).Client().Fetch(t.Context(), yarnclient.Everything, nil)
		if err != nil {
			return
		}
		report, inquiry := DefaultThresholds.Analyze(s, nil, nil, frame.At.Add(time.Hour)), &Inquiry{Snapshot: s, Now: frame.At}
		Queues(s)
		for _, app := range s.Apps {
			if answer, waits := inquiry.Solve(app); waits && (answer.Cause == "" || answer.Summary == "") {
				t.Errorf("an empty answer: %+v", answer)
			}
			if site, err := sizing.SiteOf(s, app.Queue, "", yarnclient.Maybe[string]{}); err == nil {
				site.ActualOf(app, nil, nil)
				site.Recommend(sizing.Options{}).Working()
			}
		}
		if report.Running+report.Waiting != len(s.Apps) {
			t.Error("an application was not counted")
		}
	})
}
