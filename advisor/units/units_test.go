package units

import (
	"strings"
	"testing"
	"time"
)

func TestSizesAsPeopleTypeThem(t *testing.T) {
	for _, text := range []string{"64g", "64G", "64GB", " 64 GiB ", "64gi", "65536m", "0.0625t", ".0625 TB"} {
		if mb, err := ParseMemory(text); mb != 65536 || err != nil {
			t.Errorf("%q: %d, %v", text, mb, err)
		}
	}
	for text, want := range map[string]string{"64": "ambiguous", "0g": "above zero", "-1g": "above zero", "9999t": "64t", "1,5g": "not a size", "": "not a size", "1k": "between"} {
		if _, err := ParseMemory(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "1H 30M": 90 * time.Minute, "2d12h": 60 * time.Hour, "60": 0, "0s": 0, "-1h": 0} {
		if got, err := ParseDuration(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1.5t")
	f.Fuzz(func(t *testing.T, text string) {
		if mb, err := ParseMemory(text); err == nil {
			if again, err := ParseMemory(JVM(mb)); err != nil || again != mb {
				t.Errorf("%q is %d, but written again %d", text, mb, again)
			}
		}
		if duration, err := ParseDuration(text); err == nil && duration <= 0 {
			t.Errorf("%q is %v", text, duration)
		}
	})
}
