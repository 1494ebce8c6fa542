package logs

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/yarntop/yarntop/yarnclient/transport"
)

func TestFollowingGivesEachByteOnce(t *testing.T) {
	content := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		log := <-content
		content <- log
		size, _ := strconv.Atoi(r.FormValue("size"))
		_, _ = fmt.Fprintf(w, "Container: c\nLogLength:%d\nLogContents:\n%sEnd of LogType:stderr\n****\n", len(log), log[max(0, len(log)+size):])
	}))
	defer server.Close()
	way, _ := transport.New(transport.Options{})
	reader := Reader{Source: &Source{client: &Client{Transport: way}, readBase: server.URL}, File: "stderr"}
	var got strings.Builder
	written := ""
	content <- written
	for _, more := range []string{"", "a line, and half of", " one\nEnd of LogType:stderr\n", "", strings.Repeat("月", 100_000)} {
		written = <-content + more
		content <- written
		if err := reader.More(t.Context(), MaxCatchUp, &got); err != nil || got.String() != written {
			t.Fatalf("%v; has %d bytes of %d", err, got.Len(), len(written))
		}
	}
	content <- <-content + strings.Repeat("x", 50_000)
	if err := reader.More(t.Context(), 20_000, &got); err != nil || !strings.Contains(got.String(), "[yarntop: 30000 bytes skipped]") {
		t.Errorf("%v; a gap is not shown", err)
	}
}

func FuzzUnframe(f *testing.F) {
	f.Add([]byte("LogLength:3\nLogContents:\nabcEnd"), int64(2))
	f.Fuzz(func(t *testing.T, body []byte, last int64) {
		if length, data, err := unframe(bytes.NewReader(body), max(0, last)); err == nil {
			if read, _ := io.Copy(io.Discard, data); read > length {
				t.Errorf("read %d bytes of a log of %d", read, length)
			}
		}
	})
}
