package hadoopconf

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarntop/yarntop/fixtures/samples"
)

func environment(name string) (string, bool) {
	value, set := map[string]string{"HEAD": "head1", "EMPTY": ""}[name]
	return value, set
}

func property(name, value string) string {
	return "<property><name>" + strings.Replace(name, "R.", rmKey, 1) + "</name><value>" + value + "</value></property>"
}

func site(body string) string {
	return `<?xml version="1.0"?><configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + body + "</configuration>"
}

func managers(path string) string {
	config, err := Load(path, environment)
	if err != nil {
		return err.Error()
	}
	found, err := config.ResourceManagers()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(found)
}

func managersOf(t *testing.T, content string) string {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"yarn-site.xml": content, "core-site.xml": site(property("master", "fromcore")), "more.xml": site(property("R.hostname", "included")),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return managers(filepath.Join(folder, "yarn-site.xml"))
}

func TestYarnSiteAsHadoopReadsIt(t *testing.T) {
	ha := property("R.ha.enabled", "TRUE") + property("R.ha.rm-ids", " a ,\n b,") + property("R.hostname.a", "one") + property("R.webapp.address", "x:1")
	for _, c := range [][2]string{
		{site(""), "http://localhost:8088"},
		{"\uFEFF" + site("\r\n"+property("R.hostname", "\r\n  rm \r\n")), "http://rm:8088"},
		{site(property("R.hostname", "${master}") + property("yarn.http.policy", "HTTPS_ONLY")), "https://fromcore:8090"},
		{site(property("R.webapp.address", "${env.HEAD}${env.EMPTY:-x}${env.EMPTY-y}${env.NO-z}:1")), "http://head1xz:1"},
		{site(`<property><name>yarn.resourcemanager.hostname</name><value>first</value><final>true</final></property>` + property("R.hostname", "second")), "//first:"},
		{site(property("R.hostname", "first") + `<property name="yarn.resourcemanager.hostname" value="second"/>`), "//second:"},
		{site(`<xi:include href="more.xml"/>`), "//included:"},
		{site(`<xi:include href="gone.xml"><xi:fallback>` + property("R.hostname", "fallback") + `</xi:fallback></xi:include>`), "//fallback:"},
		{site(ha + property("R.webapp.address.b", "two:9")), "[{a http://one:8088} {b http://two:9}]"},
		{site(ha), "neither yarn.resourcemanager.webapp.address.b nor"},
		{site(property("R.hostname", "${nowhere}")), "not defined"},
		{site(property("R.hostname", "${yarn.resourcemanager.hostname}${yarn.resourcemanager.hostname}")), "not defined"},
		{site(`<xi:include href="gone.xml"/>`), "does not exist"},
		{site(`<xi:include href="yarn-site.xml"/>`), "includes itself"},
		{site(`<xi:include href="http://elsewhere.example/x.xml"/>`), "not fetched"},
		{"<configuration><property>", "not valid XML"},
		{"<html></html>", "not a Hadoop configuration"},
	} {
		if got := managersOf(t, c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%s\ngot %s, want %s", c[0], got, c[1])
		}
	}
}

func TestSamples(t *testing.T) {
	for file, want := range map[string][]string{
		"kylin/yarn-site-ha-https.xml": {"https://", ":26001} {"}, "kylin/yarn-site-hdp3.xml": {"[{ http://", ":8088}]"},
		"pentaho/yarn-site-cdh6-ha-kerberos.xml": {"{rm218 https://", "{rm104 https://", ":8090}]"}, "pentaho/yarn-site-cdh5.xml": {"[{ http://", ":8088}]"},
		"pentaho/yarn-site-dataproc-ha.xml": {"{rm0 http://", "{rm1 ", "-m-2:8088}]"}, "sparklyr/yarn-site-cdh-ha.xml": {"{rm15 http://", "{rm16 http://"},
	} {
		for _, part := range want {
			if got := managers(samples.Path(t, file)); !strings.Contains(got, part) {
				t.Errorf("%s: got %s, want %s", file, got, part)
			}
		}
	}
}

func FuzzYarnSite(f *testing.F) {
	f.Add(site(property("R.hostname", "${env.A:-${b}}")))
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, "include") {
			t.Skip("it could name any file")
		}
		if managersOf(t, content) == "[]" {
			t.Error("neither an address nor an error")
		}
	})
}
