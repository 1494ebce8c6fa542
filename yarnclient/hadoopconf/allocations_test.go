package hadoopconf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/yarntop/yarntop/yarnclient"
)

const allocationFile = `<?xml version="1.0"?>
<allocations>
  <queueMaxAMShareDefault> 0.3 </queueMaxAMShareDefault>
  <queue name="etl"><weight>2.0</weight><pool name="night"><maxAMShare>-1.0</maxAMShare><maxRunningApps>4</maxRunningApps></pool></queue>
  <user name="ana"><maxRunningApps>2</maxRunningApps></user>
  <queuePlacementPolicy><rule name="specified"/></queuePlacementPolicy>
</allocations>
`

func TestAllocationsAsPeopleSaveThem(t *testing.T) {
	folder := t.TempDir()
	inFolder := func(name string) (string, bool) { return map[string]string{"HADOOP_CONF_DIR": folder}[name], true }
	want := &yarnclient.Allocations{
		MaxAMShare: 0.3, Users: []yarnclient.UserAllocation{{Name: "ana", MaxRunningApps: 2}},
		Queues: []yarnclient.QueueAllocation{{Path: "root.etl", Weight: new(2.0)}, {Path: "root.etl.night", MaxAMShare: new(-1.0), MaxRunningApps: new(int64(4))}},
	}
	for content, want := range map[string]*yarnclient.Allocations{
		allocationFile: want, "\uFEFF" + strings.ReplaceAll(allocationFile, "\n", "\r\n"): want,
		strings.Replace(allocationFile, `"1.0"?`, `"1.0" encoding="ISO-8859-1"?`, 1): want,
		allocationFile[:200]: nil, "<configuration/>": nil,
	} {
		if err := os.WriteFile(filepath.Join(folder, "fair-scheduler.xml"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, ReadAllocations("", inFolder)); diff != "" {
			t.Errorf("%q: %s", content, diff)
		}
	}
	if ReadAllocations("/dev/zero", inFolder) != nil {
		t.Error("a device was read")
	}
}

func FuzzAllocations(f *testing.F) {
	f.Add(allocationFile)
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := json.Marshal(parseAllocations(strings.NewReader(content))); err != nil {
			t.Errorf("it cannot be recorded: %v", err)
		}
	})
}
