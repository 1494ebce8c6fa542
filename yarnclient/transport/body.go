package transport

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// body bounds a reply after decompression, and tells a broken connection from a malformed document.
type body struct {
	source      io.Reader
	left, limit int64
	broken      error
}

func limited(response *http.Response, limit int64) (*body, error) {
	if response.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	var source io.Reader = response.Body
	if response.Header.Get("Content-Encoding") == "gzip" {
		var err error
		if source, err = gzip.NewReader(source); err != nil {
			return nil, err
		}
	}
	return &body{source: source, left: limit, limit: limit}, nil
}

func (b *body) Read(buffer []byte) (int, error) {
	n, err := b.source.Read(buffer)
	if b.left -= int64(n); b.left < 0 {
		err = tooLarge(b.limit)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		b.broken = err
	}
	return n, err
}

func tooLarge(limit int64) error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20) }

func trimBOM(content []byte) []byte { return bytes.TrimPrefix(content, []byte("\uFEFF")) }

func looksLikeJSON(start []byte) error {
	start = bytes.TrimSpace(start)
	switch {
	case len(start) == 0 || start[0] == '{' || start[0] == '[':
		return nil
	case start[0] == '<':
		return fmt.Errorf("%w but a web page, perhaps a login form", ErrNotJSON)
	}
	return fmt.Errorf("%w but %.60q", ErrNotJSON, start)
}
