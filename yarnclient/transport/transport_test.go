package transport

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/yarntop/yarntop/yarnclient/wire"
)

func do(t *testing.T, handler http.HandlerFunc, request Request) error {
	server := httptest.NewServer(handler)
	defer server.Close()
	way, _ := New(Options{})
	request.URL = server.URL
	return way.Do(t.Context(), request, JSON(new(struct{})))
}

func TestAnEndlessReplyIsRefusedEvenWhenCompressed(t *testing.T) {
	err := do(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, err := io.WriteString(zipped, "{")
		for spaces := strings.Repeat(" ", 1<<16); err == nil; {
			if _, err = io.WriteString(zipped, spaces); err == nil {
				err = zipped.Flush()
			}
		}
	}, Request{MaxBytes: 1 << 20, Gzip: true})
	if !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestAnEndlessValueIsRefusedLongBeforeTheReplyIsTooLarge(t *testing.T) {
	err := do(t, func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.WriteString(w, `{"name":"`)
		for text := strings.Repeat(`a\"`, 1<<16); err == nil; {
			_, err = io.WriteString(w, text)
		}
	}, Request{MaxBytes: 1 << 30})
	if !errors.Is(err, wire.ErrLongValue) {
		t.Errorf("got %v", err)
	}
}

func TestTheDeadlineCoversTheBody(t *testing.T) {
	err := do(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "{")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}, Request{Timeout: 50 * time.Millisecond})
	if failure, ok := errors.AsType[*ConnectionError](err); !ok || !failure.Timeout {
		t.Errorf("got %v", err)
	}
}

func TestAWrongPasswordIsSentOnce(t *testing.T) {
	var tries atomic.Int32
	login := &Basic{User: "ops", Password: func() (string, error) { return "hunter2", nil }}
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			err := do(t, func(w http.ResponseWriter, _ *http.Request) {
				tries.Add(1)
				w.WriteHeader(http.StatusUnauthorized)
			}, Request{Auth: login})
			if refusal, ok := errors.AsType[*AuthError](err); !ok || !refusal.Final || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v", err)
			}
		})
	}
	if all.Wait(); tries.Load() != 1 {
		t.Errorf("it was sent %d times", tries.Load())
	}
}

func TestARefusalByAnotherServerOrForLackOfRightsKeepsTheLogin(t *testing.T) {
	login := &Basic{User: "ops", Forbids: true, Password: func() (string, error) { return "hunter2", nil }}
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusForbidden, http.StatusOK} {
		err := do(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "{}", status) }, Request{Auth: login, Relayed: status == http.StatusUnauthorized})
		if errors.As(err, new(*AuthError)) || (err == nil) != (status == http.StatusOK) {
			t.Errorf("%d gave %v", status, err)
		}
	}
}
