package console

import (
	"fmt"
	"strings"
)

// chart describes an SVG chart. Positions are fractions of its width and height, measured from the bottom left,
// so it can be drawn at any size without scaling its text.
type chart struct {
	// Summary is the text alternative for screen readers.
	Summary, XTitle string
	X, Y            []tick
	Bars            []bar
	Lines           []line
	Dots            []dot
	// Level is a horizontal line at a target value. Mark is a vertical line at the current value of a setting.
	Level, Mark *tick
	Legend      []key
}

type point struct{ X, Y float64 }

func (p point) Left() string { return length(p.X) }
func (p point) Top() string  { return length(1 - p.Y) }

func length(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

type tick struct {
	point
	Label string
}

// bar is a rectangle whose point is its top left corner.
type bar struct {
	point
	Size        point
	Tone, Title string
}

func (b bar) Width() string  { return length(b.Size.X) }
func (b bar) Height() string { return length(b.Size.Y) }

type line struct {
	Tone   string
	Points []point
}

// Path returns the points for an SVG viewBox of 100 by 100.
func (l line) Path() string {
	var path strings.Builder
	for _, p := range l.Points {
		fmt.Fprintf(&path, "%.2f,%.2f ", 100*p.X, 100*(1-p.Y))
	}
	return path.String()
}

type dot struct {
	point
	Radius int
	Title  string
}

type key struct{ Tone, Label string }

// quarterTicks returns the ticks of an axis from 0 to 1.
func quarterTicks(label func(float64) string) (ticks []tick) {
	for _, at := range []float64{0, 0.25, 0.5, 0.75, 1} {
		ticks = append(ticks, tick{point{at, at}, label(at)})
	}
	return ticks
}

// integerTicks returns the ticks of an integer axis, and the end of the axis: a round number that is at least
// most.
func integerTicks(most int) (ticks []tick, end int) {
	for scale := 1; ; scale *= 10 {
		for _, step := range []int{scale, 2 * scale, 5 * scale} {
			if 5*step < most {
				continue
			}
			end = max((most+step-1)/step, 1) * step
			for value := 0; value <= end; value += step {
				ticks = append(ticks, tick{point{share(value, end), share(value, end)}, number(value)})
			}
			return ticks, end
		}
	}
}
