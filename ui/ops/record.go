package ops

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/yarntop/yarntop/yarnclient"
)

const (
	frameEvery = 10 * time.Second
	// restFactor stretches that on a large cluster, where a frame costs the RM a whole list.
	restFactor = 20
)

// RecordTo makes a new file, with one frame and then more for a length of time or until the context ends.
// A frame that fails after the first is reported and left out, since an outage is part of the incident.
func (c *Cluster) RecordTo(ctx context.Context, path string, anonymize bool, length time.Duration, missed func(error)) (frames int, err error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return 0, err
	}
	defer func() {
		if err = cmp.Or(err, file.Close()); frames == 0 {
			_ = os.Remove(path)
		}
	}()
	capture, err := c.Record(file, anonymize)
	if err != nil {
		return 0, err
	}
	for end := time.Now().Add(length); ; {
		began := time.Now()
		switch err := capture(ctx); {
		case err == nil:
			frames++
		case frames == 0 || errors.As(err, new(*os.PathError)):
			return frames, err
		case ctx.Err() == nil:
			missed(err)
		}
		pause := max(min(frameEvery, 5*c.Interval), restFactor*time.Since(began))
		if left := time.Until(end); left <= 0 || !yarnclient.Pause(ctx, min(pause, left)) {
			return frames, nil
		}
	}
}
