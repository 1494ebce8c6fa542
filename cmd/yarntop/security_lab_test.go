//go:build lab

package main

import (
	"strings"
	"testing"
	"time"

	"github.com/yarntop/yarntop/fixtures/lab"
	"github.com/yarntop/yarntop/yarnclient/plain"
)

func threeJobs(site lab.Properties) lab.Cluster {
	return lab.Cluster{
		Site: site, Nodes: lab.Nodes(2, 16384, 8), Queues: lab.Properties{"maximum-am-resource-percent": "1", "root.acl_administer_queue": " "},
		Apps: []lab.App{{Name: "first", User: "ana"}, {Name: "second", User: "ana"}, {Name: "third", User: "ana"}},
	}
}

func TestRealKerberosWithHA(t *testing.T) {
	l := lab.New(t)
	kdc := l.KDC()
	first, second := l.Pair(lab.DefaultVersion, threeJobs(kdc.Secure().With(kdc.SPNEGO())))
	with := func(environment ...string) *operator {
		return onHeadNode(t, first, append(environment, "KRB5_CONFIG="+kdc.Config)...)
	}
	with().expect(4, "apps", "KEYRING cannot be read", "export KRB5CCNAME=FILE:/tmp/krb5cc_")
	empty := with()
	with("KRB5CCNAME="+empty.write("empty", "")).expect(4, "apps", "there is no ticket", "run: kinit -c FILE:")
	with().expect(4, "apps --principal nobody --keytab "+kdc.Keytab("ana"), "could not log in")
	with().expect(0, "kill --yes --principal ana --keytab "+kdc.Keytab("ana")+" "+first.IDs["first"], "\tdone\tkilled")

	o := with("KRB5CCNAME=" + kdc.Kinit("ana", 8*time.Second))
	screen := o.open().See("as ana@"+lab.Realm, "second")
	screen.See("STALE", "expired")
	kdc.Kinit("ana", time.Hour)
	screen.See(" live ")
	o.expect(0, "apps --rm "+strings.Replace(first.URL, "localhost", "127.0.0.1", 1), "second")
	first.Standby()
	second.Activate()
	screen.See("rm2", " live ").Type("/second\r").See("1 of 2").Type("K").See("y goes ahead").Type("y").See("✓ killed")
}

func TestRealKerberosWithoutSPNEGOOffersTheStockKill(t *testing.T) {
	l := lab.New(t)
	kdc := l.KDC()
	rm := l.RM(lab.DefaultVersion)
	rm.Play(threeJobs(kdc.Secure().With(lab.Properties{"hadoop.http.filter.initializers": "org.apache.hadoop.http.lib.StaticUserWebFilter", "yarn.resourcemanager.webapp.delegation-token-auth-filter.enabled": "false"})))
	o := onHeadNode(t, rm, "KRB5CCNAME="+kdc.Kinit("ana", time.Hour))
	id := rm.IDs["first"]
	o.expect(3, "kill --yes "+id, "refuses every kill over HTTP", "yarn application -kill "+id)

	// This stands for Hadoop's shell script, which is in no jar: it drops "--config DIR application" and runs the same class.
	script := "#!/bin/sh\nshift 2\nexec"
	for _, word := range rm.StockTool("ApplicationCLI").Args {
		script += " " + plain.ShellWord(word)
	}
	o.write("bin/yarn", script+` "$@"`)
	o.environment = append(o.environment, "PATH="+o.home+"/bin:"+strings.TrimPrefix(o.environment[4], "PATH="))
	screen := o.open("kill", id).See("[y/N]").Type("y\r").See("with `yarn application -kill`").Type("y\r").See("✓ killed")
	if code := screen.ExitCode(); code != 0 || o.app(id).State != "KILLED" {
		t.Errorf("it exited %d with the application %s", code, o.app(id).State)
	}
}

func TestRealTLS(t *testing.T) {
	rm := lab.New(t).RM(lab.DefaultVersion)
	site, certificate := rm.ServeTLS()
	rm.Play(threeJobs(site))
	o := onHeadNode(t, rm)
	o.expect(1, "apps", "unknown authority", "--ca-cert")
	o.expect(1, "apps --rm "+strings.Replace(rm.URL, "https", "http", 1), "use https://")
	o.expect(1, "apps --ca-cert "+certificate+" --rm "+strings.Replace(rm.URL, "localhost", "127.0.0.1", 1), "the host name that is in the certificate")
	o.expect(0, "kill --yes --ca-cert "+certificate+" "+rm.IDs["first"], "\tdone\tkilled")
}

func TestRealACLs(t *testing.T) {
	rm := lab.Start(t, lab.DefaultVersion, threeJobs(lab.Properties{"yarn.acl.enable": "true", "yarn.admin.acl": "nobody"}))
	o, id := onHeadNode(t, rm), rm.IDs["first"]
	if app := o.app(id); app.MemoryMB != nil {
		t.Errorf("a hidden application shows %d MB", *app.MemoryMB)
	}
	o.open().See("as ops", "hidden")
	o.expect(0, "kill --yes --older-than 1ms", "No live applications match")
	o.expect(3, "kill --yes "+id, "ops may not kill an application of ana")
	o.expect(0, "kill --yes --as ana "+id, "\tdone\tkilled")
}
