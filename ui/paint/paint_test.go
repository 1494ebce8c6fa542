package paint

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/yarntop/yarntop/ui/draw"
)

func TestChangesLeaveTheScreenAsAFreshPaintWould(t *testing.T) {
	const width, height = 24, 3
	emulated := func() (*vt.Emulator, *Painter) {
		screen := vt.NewEmulator(width, height)
		_, _ = io.WriteString(screen, ansi.ResetModeAutoWrap)
		return screen, &Painter{Out: screen, Theme: &draw.Colour}
	}
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", " ", "a", "12s", "RUNNING", "…0042", "│", "名前", "🚀", "\x1b[2J", "a rather long name"}
	span := func() draw.Span { return draw.Style(random.IntN(3) * 4).Of(texts[random.IntN(len(texts))]) }
	screen, painter := emulated()
	frame := make([]draw.Line, height)
	for range 1000 {
		switch line := &frame[random.IntN(height)]; {
		case len(*line) == 0, len(*line) < 6 && random.IntN(4) == 0:
			*line = append(*line, span())
		case random.IntN(5) == 0:
			*line = (*line)[1:]
		default:
			(*line)[random.IntN(len(*line))] = span()
		}
		fresh, once := emulated()
		if painter.Paint(frame, width) != nil || once.Paint(frame, width) != nil || screen.Render() != fresh.Render() {
			t.Fatalf("after changes:\n%q\npainted afresh:\n%q", screen.Render(), fresh.Render())
		}
	}
}

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	var out bytes.Buffer
	painter := Painter{Out: &out, Theme: &draw.Colour}
	for age, want := range []string{"", "", ansi.CursorPosition(13, 1) + "10m"} {
		out.Reset()
		row := draw.Line{draw.Bold.Of("nightly-etl "), draw.Plain.Of([]string{" 9m", " 9m", "10m"}[age]), draw.Good.Of(" RUNNING")}
		if err := painter.Paint([]draw.Line{row}, 80); err != nil || age > 0 && out.String() != want {
			t.Errorf("frame %d wrote %q, %v", age, out.String(), err)
		}
	}
}
