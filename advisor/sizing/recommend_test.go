package sizing

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/yarntop/yarntop/advisor/scheduling"
	"github.com/yarntop/yarntop/yarnclient"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	os.Exit(m.Run())
}

func equalNodes(count, mb, vcores, step int64) Site {
	return Site{Groups: []Group{{Resource{MB: mb, VCores: vcores}, count}}, Step: Resource{MB: step, VCores: 1}, Minimum: Resource{MB: step, VCores: 1}}
}

func TestKnownClusters(t *testing.T) {
	stock, halved := equalNodes(6, 64512, 15, 1024), equalNodes(6, 64512, 15, 1024)
	stock.Maximum = Resource{MB: 8192, VCores: 4}
	halved.Allowance = yarnclient.Known(scheduling.Allowance{Ceiling: halved.total(), PerUser: yarnclient.Known(halved.total().Scaled(0.5))})
	for _, c := range []struct {
		site Site
		want string
	}{
		{equalNodes(6, 64512, 15, 1024), "17 × 5c × 19g"}, {equalNodes(6, 64512, 15, 512), "17 × 5c × 19g"},
		{equalNodes(6, 64512, 15, 32), "17 × 5c × 19g"}, {equalNodes(6, 64512, 15, 1), "17 × 5c × 19g"},
		{equalNodes(6, 255<<10, 15, 1024), "42 × 2c × 31g"}, {equalNodes(4, 7168, 1, 1024), "3 × 1c × 6400m"},
		{halved, "9 × 5c × 20g"},
	} {
		if got := c.site.Recommend(Options{}).Shape.String(); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.site, got, c.want)
		}
	}
	if shape := stock.Recommend(Options{}).Shape; shape.Executors == 0 || shape.ContainerMB > 8192 || shape.Cores > 4 {
		t.Errorf("over the stock maximum: %+v", shape)
	}
}

func TestNothingFitsSaysWhy(t *testing.T) {
	capped, walled := equalNodes(2, 8192, 4, 512), equalNodes(2, 8192, 4, 512)
	capped.Maximum.MB = 512
	walled.Queue, walled.Allowance = "root.tiny", yarnclient.Known(scheduling.Allowance{Ceiling: Resource{MB: 1500, VCores: 8}})
	for want, site := range map[string]Site{
		"no usable nodes": {Step: Resource{MB: 1, VCores: 1}}, "maximum allocation": capped, "ceiling in root.tiny": walled,
		"1 vcore in all": equalNodes(1, 8192, 1, 1024), "0 MiB and 0 vcores": equalNodes(3, 0, 0, 1024),
	} {
		if fit := site.Recommend(Options{}); fit.Fits() || !strings.Contains(fit.Obstacle, want) {
			t.Errorf("want %q, got %v and %q", want, fit.Shape, fit.Obstacle)
		}
	}
}

// packs is the fewest executors that the nodes hold over every way to place the AMs, found by trying them all.
func packs(nodes []Resource, container, am Resource, ams int64) (fewest int64) {
	if ams == 0 {
		for _, free := range nodes {
			for ; free.MB >= container.MB && free.VCores >= container.VCores; free = free.Minus(container) {
				fewest++
			}
		}
		return fewest
	}
	fewest = -1
	for i, free := range nodes {
		if free.MB >= am.MB && free.VCores >= am.VCores && !slices.Contains(nodes[:i], free) {
			rest := slices.Clone(nodes)
			rest[i] = free.Minus(am)
			if count := packs(rest, container, am, ams-1); fewest < 0 || count < fewest {
				fewest = count
			}
		}
	}
	return fewest
}

func TestWhatIsRecommendedPacksAndIsNotTimid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		site := equalNodes(0, 0, 0, rapid.SampledFrom([]int64{1, 32, 512, 1024}).Draw(t, "step"))
		site.Groups, site.Maximum.MB = nil, rapid.SampledFrom([]int64{0, 0, 8192, 3784}).Draw(t, "maximum")
		var nodes []Resource
		for range rapid.IntRange(1, 3).Draw(t, "sizes") {
			group := Group{Resource{MB: rapid.Int64Range(4<<10, 256<<10).Draw(t, "memory"), VCores: rapid.Int64Range(2, 32).Draw(t, "vcores")}, rapid.Int64Range(1, 3).Draw(t, "count")}
			site.Groups, nodes = append(site.Groups, group), append(nodes, slices.Repeat([]Resource{group.Offers}, int(group.Count))...)
		}
		options := Options{Apps: rapid.Int64Range(1, 3).Draw(t, "apps"), ClusterMode: rapid.Bool().Draw(t, "cluster mode"), Python: rapid.Bool().Draw(t, "python")}
		fit := site.Recommend(options)
		shape := fit.Shape
		if !fit.Fits() {
			if packs(nodes, site.container(1, MinHeapMB, options), fit.AM, options.Apps) >= options.Apps {
				t.Fatalf("something does fit: %s", fit.Obstacle)
			}
			return
		}
		asked := Resource{MB: shape.HeapMB + shape.OverheadMB, VCores: shape.Cores}
		if site.Grant(asked).MB != shape.ContainerMB || !site.allows(asked) || shape.HeapMB >= 32<<10 || shape.OverheadMB < max(384, int64(options.factor()*float64(shape.HeapMB))) {
			t.Fatalf("unsound: %+v", shape)
		}
		if held := packs(nodes, asked, fit.AM, options.Apps); held/options.Apps != shape.Executors {
			t.Fatalf("the nodes hold %d of %+v", held, shape)
		}
		for cores := int64(1); cores <= MaxCores; cores++ {
			for heap := cores * HeapPerCoreMB; heap <= MaxHeapMB; heap += 384 {
				if container := site.container(cores, heap, options); site.allows(container) {
					count := packs(nodes, container, fit.AM, options.Apps) / options.Apps
					if 100*count*cores > 115*shape.Executors*shape.Cores && 100*count*heap > 115*shape.Executors*shape.HeapMB {
						t.Fatalf("%d × %dc × %dm beats %v", count, cores, heap, shape)
					}
				}
			}
		}
	})
}

func TestAQueueNameStaysTextInEveryFormat(t *testing.T) {
	site := equalNodes(6, 64512, 15, 1024)
	site.Submit = "a'; rm \"x\"\nspark.master \\evil"
	fit := site.Recommend(Options{})
	for format, want := range map[string]string{
		"spark-submit":   `--queue 'a'\''; rm "x" spark.master \evil' --num-executors 17 --executor-cores 5 --executor-memory 19g --conf spark.executor.memoryOverhead=2048`,
		"spark-defaults": "spark.yarn.queue a'; rm \"x\" spark.master \\\\evil", "thrift": "spark.dynamicAllocation.maxExecutors 17",
		"livy": `{"numExecutors":17,"executorCores":5,"executorMemory":"19g"`, "jupyter": "%%configure -f\n{",
	} {
		text, err := fit.Format(format)
		body := jsontext.Value(strings.TrimPrefix(text, "%%configure -f\n"))
		if err != nil || !strings.Contains(text, want) || strings.Contains(text, "\nspark.master") || body[0] == '{' && !body.IsValid() {
			t.Errorf("%s: %s, %v", format, text, err)
		}
	}
}

func BenchmarkRecommendForAThousandMixedNodes(b *testing.B) {
	site := equalNodes(1, 8192, 4, 32)
	for i := range int64(999) {
		site.Groups = append(site.Groups, Group{Resource{MB: 16384 + 211*i, VCores: 4 + i%60}, 1})
	}
	for b.Loop() {
		site.Recommend(Options{})
	}
}
