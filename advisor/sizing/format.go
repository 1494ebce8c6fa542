package sizing

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/yarntop/yarntop/advisor/units"
	"github.com/yarntop/yarntop/yarnclient/plain"
)

// Formats are the ways to write a recommendation for pasting.
var Formats = []string{"spark-submit", "spark-defaults", "livy", "jupyter", "thrift"}

// Format writes the recommendation in one of Formats. The overhead is always stated,
// since a site's default would otherwise win, and the count is made fixed for the same reason.
func (f Fit) Format(format string) (string, error) {
	if !f.Fits() {
		return "", fmt.Errorf("nothing fits: %s", f.Obstacle)
	}
	shape, heap, overhead := f.Shape, units.JVM(f.Shape.HeapMB), strconv.FormatInt(f.Shape.OverheadMB, 10)
	queue, driver := plain.Line(f.Site.Submit), ""
	if f.Options.ClusterMode {
		driver = units.JVM(f.Options.amHeapMB())
	}
	var lines []string
	optional := func(value, layout string) {
		if value != "" {
			lines = append(lines, fmt.Sprintf(layout, value))
		}
	}
	switch format {
	case "spark-submit":
		optional(driver, "--deploy-mode cluster --driver-memory %s")
		if queue != "" {
			optional(plain.ShellWord(queue), "--queue %s")
		}
		return strings.Join(append(lines, fmt.Sprintf(
			"--num-executors %d --executor-cores %d --executor-memory %s --conf spark.executor.memoryOverhead=%s --conf spark.dynamicAllocation.enabled=false",
			shape.Executors, shape.Cores, heap, overhead)), " "), nil
	case "spark-defaults", "thrift":
		count := "spark.dynamicAllocation.enabled false\nspark.executor.instances %s"
		if format == "thrift" {
			count, driver = "spark.dynamicAllocation.maxExecutors %s", ""
		}
		optional(strconv.FormatInt(shape.Executors, 10), count)
		optional(strconv.FormatInt(shape.Cores, 10), "spark.executor.cores %s")
		optional(heap, "spark.executor.memory %s")
		optional(overhead, "spark.executor.memoryOverhead %s")
		optional(driver, "spark.submit.deployMode cluster\nspark.driver.memory %s")
		optional(strings.ReplaceAll(queue, `\`, `\\`), "spark.yarn.queue %s")
		return strings.Join(lines, "\n"), nil
	case "livy", "jupyter":
		body, err := json.Marshal(struct {
			Executors int64             `json:"numExecutors"`
			Cores     int64             `json:"executorCores"`
			Memory    string            `json:"executorMemory"`
			Driver    string            `json:"driverMemory,omitempty"`
			Queue     string            `json:"queue,omitempty"`
			Conf      map[string]string `json:"conf"`
		}{shape.Executors, shape.Cores, heap, driver, queue, map[string]string{
			"spark.executor.memoryOverhead": overhead, "spark.dynamicAllocation.enabled": "false",
		}}, json.Deterministic(true))
		if format == "jupyter" {
			return "%%configure -f\n" + string(body), err
		}
		return string(body), err
	}
	return "", fmt.Errorf("there is no format %q; choose from %s", format, strings.Join(Formats, ", "))
}
