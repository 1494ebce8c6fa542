package wire

import (
	"errors"
	"io"
)

// maxValueBytes bounds what the decoder, which holds a value whole, can be made to hold.
const maxValueBytes = 32 << 20

// ErrLongValue is a single value over maxValueBytes.
var ErrLongValue = errors.New("one value is over the limit of 32 MiB")

// Finite rewrites the bare NaN, INF and Infinity that older ResourceManagers put in a percentage to 0.
// One of them would otherwise make the whole application list invalid JSON.
func Finite(body io.Reader) io.Reader { return &finiteReader{source: body} }

type finiteReader struct {
	source                    io.Reader
	inString, escaped, inWord bool
	// valueBytes is how much has been read since a string last began.
	valueBytes int
}

func (f *finiteReader) Read(buffer []byte) (int, error) {
	n, err := f.source.Read(buffer)
	inString, escaped, inWord := f.inString, f.escaped, f.inWord
	for i, c := range buffer[:n] {
		switch {
		case escaped:
			escaped = false
		case inString:
			inString, escaped = c != '"', c == '\\'
		case inWord && c|0x20 >= 'a' && c|0x20 <= 'z':
			buffer[i] = ' '
		case c == 'N' || c == 'I':
			buffer[i], inWord = '0', true
		default:
			if inString, inWord = c == '"', false; inString {
				f.valueBytes = -i
			}
		}
	}
	f.inString, f.escaped, f.inWord = inString, escaped, inWord
	if f.valueBytes += n; f.valueBytes > maxValueBytes {
		return 0, ErrLongValue
	}
	return n, err
}
