package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// unframe takes off the header and footer that servers put around a log. The length in the header
// says where the data ends, so a log cannot pass its own text off as the footer.
func unframe(body io.Reader, last int64) (length int64, data io.Reader, err error) {
	const mostHeaderLines = 16
	reader := bufio.NewReaderSize(body, 64<<10)
	first := ""
	length = -1
	for range mostHeaderLines {
		raw, err := reader.ReadSlice('\n')
		line := strings.TrimSpace(string(raw))
		first = cmp.Or(first, line)
		if text, found := strings.CutPrefix(line, "LogLength:"); found {
			if length, err = strconv.ParseInt(text, 10, 64); err != nil {
				break
			}
		}
		if line == "LogContents:" && length >= 0 {
			return length, io.LimitReader(reader, min(length, cmp.Or(last, length))), nil
		}
		if err != nil {
			break
		}
	}
	return 0, nil, fmt.Errorf("it is not a log but %.120q", first)
}

// MaxCatchUp is the most that following fetches at once. A log that grows faster is shown with a gap.
const MaxCatchUp = 64 << 20

// Reader reads one file piece by piece.
type Reader struct {
	Source *Source
	File   string
	// Length is how far the file has been read.
	Length int64
}

// Tail copies the file's last bytes, or all of it when last is 0.
func (r *Reader) Tail(ctx context.Context, last int64, out io.Writer) error {
	return r.Source.read(ctx, r.File, last, func(length int64, data io.Reader) error {
		r.Length = length
		copied, err := io.Copy(out, data)
		if err == nil && copied < min(length, cmp.Or(last, length)) {
			return io.ErrUnexpectedEOF
		}
		return err
	})
}

// More copies what has been added since the last read, up to most bytes. The API has no offsets,
// so it asks for the tail, and again for a longer one if that did not reach back far enough.
func (r *Reader) More(ctx context.Context, most int64, out io.Writer) error {
	for window, done := int64(16<<10), false; !done; {
		err := r.Source.read(ctx, r.File, window, func(length int64, data io.Reader) error {
			if length < r.Length {
				r.Length = 0 // It was rotated.
			}
			added := length - r.Length
			if added > window && window < most {
				window = min(2*added, most)
				return nil
			}
			if added > window {
				_, _ = fmt.Fprintf(out, "\n[yarntop: %d bytes skipped]\n", added-window)
				r.Length, added = length-window, window
			}
			done = true
			if _, err := io.CopyN(io.Discard, data, min(length, window)-added); err != nil {
				return err
			}
			copied, err := io.Copy(out, data)
			r.Length += copied
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// failureMarks find the exception that ended an application, the most telling first.
var failureMarks = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^Traceback \(most recent call last\)`),
	regexp.MustCompile(`(?m)^.*(User class threw exception|Exception in thread "main"|Uncaught exception|Error starting MRAppMaster)`),
	regexp.MustCompile(`(?m)^.*\b(ERROR|FATAL)\b.*\n?.*(Exception|Error)\b`),
	regexp.MustCompile(`(?m)^.*\b(ERROR|FATAL)\b`),
}

// Failure is where a log tells why its application ended.
type Failure struct {
	File string
	// FromEnd is how many bytes before the file's end the exception starts.
	FromEnd int64
}

// FindFailure looks through the ends of the main files. Python writes its exception to stdout and the JVM to stderr.
func (s *Source) FindFailure(ctx context.Context) (Failure, bool) {
	const searched = 1 << 20
	best, bestRank := Failure{}, len(failureMarks)
	for _, file := range s.Files {
		var text bytes.Buffer
		if reader := (Reader{Source: s, File: file.Name}); !slices.Contains(mainFiles, file.Name) || reader.Tail(ctx, searched, &text) != nil {
			continue
		}
		for rank, mark := range failureMarks[:bestRank] {
			if found := mark.FindAllIndex(text.Bytes(), -1); found != nil {
				best, bestRank = Failure{file.Name, int64(text.Len() - found[len(found)-1][0])}, rank
				break
			}
		}
	}
	return best, bestRank < len(failureMarks)
}
