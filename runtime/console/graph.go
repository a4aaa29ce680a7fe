package console

import (
	"cmp"
	"fmt"
	"slices"
)

// The sizes of a drawn graph, in pixels.
const (
	boxWidth  = 244
	laneWidth = 16
	lineStep  = 18
	boxGap    = 24
	rowGap    = 44
)

// box is a node of a drawn graph.
type box struct {
	// Class is task, read, exit, group, join or terminal. It is empty for a lane, the invisible box through which
	// an arrow crosses a row.
	Class, Title string
	Notes        []note
	Optional     bool
	X, Y, W, H   int
	// Inner is drawn under the notes of a group.
	Inner *drawing

	after []*box
	row   int
}

// note is a line of text in a box. If Text was shortened, Whole is the full text.
type note struct{ Tone, Text, Whole string }

func (b *box) Middle() int { return b.X + b.W/2 }

// NoteY returns the baseline of note i. The title's baseline is NoteY(-1).
func (b *box) NoteY(i int) int { return b.Y + 25 + (i+1)*lineStep }

// InnerX and InnerY return the origin of Inner.
func (b *box) InnerX() int { return b.X + (b.W-b.Inner.Width)/2 }
func (b *box) InnerY() int { return b.NoteY(len(b.Notes)) }

func (b *box) measure() {
	b.W, b.H = boxWidth, 40+len(b.Notes)*lineStep
	if b.Inner != nil {
		b.W, b.H = max(b.W, b.Inner.Width), b.H+b.Inner.Height+lineStep
	}
}

func (b *box) follows(earlier *box, seen map[*box]bool) bool {
	return slices.ContainsFunc(b.after, func(next *box) bool {
		if seen[next] {
			return false
		}
		seen[next] = true
		return next == earlier || next.follows(earlier, seen)
	})
}

type drawing struct {
	Width, Height int
	Boxes         []*box
	Arrows        []string
}

// arrange lays out an acyclic graph in rows, with each box below all the boxes that it comes after.
func arrange(boxes []*box) drawing {
	dropImplied(boxes)
	for range boxes {
		for _, b := range boxes {
			for _, earlier := range b.after {
				b.row = max(b.row, earlier.row+1)
			}
		}
	}
	rows := make([][]*box, 1+slices.MaxFunc(boxes, func(a, b *box) int { return a.row - b.row }).row)
	for _, b := range boxes {
		b.measure()
		rows[b.row] = append(rows[b.row], b)
		for i, earlier := range b.after {
			for earlier.row+1 < b.row {
				earlier = &box{W: laneWidth, after: []*box{earlier}, row: earlier.row + 1}
				rows[earlier.row] = append(rows[earlier.row], earlier)
			}
			b.after[i] = earlier
		}
	}
	drawn := place(rows)
	drawn.Boxes = boxes
	for _, b := range boxes {
		for _, earlier := range b.after {
			drawn.Arrows = append(drawn.Arrows, arrow(earlier, b, rows))
		}
	}
	return drawn
}

// dropImplied removes duplicate arrows, and arrows between boxes that a longer path already connects.
func dropImplied(boxes []*box) {
	for _, b := range boxes {
		var kept []*box
		for _, earlier := range b.after {
			implied := slices.ContainsFunc(b.after, func(other *box) bool { return other.follows(earlier, map[*box]bool{}) })
			if !implied && !slices.Contains(kept, earlier) {
				kept = append(kept, earlier)
			}
		}
		b.after = kept
	}
}

// place centres each row, and sorts its boxes by the positions of their predecessors so that few arrows cross.
func place(rows [][]*box) (drawn drawing) {
	widths := make([]int, len(rows))
	for i, row := range rows {
		for _, b := range row {
			widths[i] += b.W + boxGap
		}
	}
	barycentre := func(b *box) (sum int) {
		for _, earlier := range b.after {
			sum += earlier.Middle() / len(b.after)
		}
		return sum
	}
	drawn.Width = slices.Max(widths)
	y := 2
	for i, row := range rows {
		slices.SortStableFunc(row, func(a, b *box) int { return cmp.Compare(barycentre(a), barycentre(b)) })
		x := (drawn.Width - widths[i] + boxGap) / 2
		for _, b := range row {
			b.X, b.Y, x = x, y, x+b.W+boxGap
		}
		drawn.Height = bottom(row) + 2
		y = bottom(row) + rowGap
	}
	return drawn
}

func bottom(row []*box) int {
	tallest := slices.MaxFunc(row, func(a, b *box) int { return a.H - b.H })
	return tallest.Y + tallest.H
}

// arrow returns the SVG path from one box to a box in the next row. If from is a lane, the path starts at the
// real box above it. The path bends only between rows.
func arrow(from, to *box, rows [][]*box) string {
	start := fmt.Sprintf("M%d %d", from.Middle(), from.Y+from.H)
	if from.Class == "" {
		start = arrow(from.after[0], from, rows)
	}
	top := bottom(rows[from.row])
	return fmt.Sprintf("%s V%d C%d %d %d %d %d %d V%d", start, top, from.Middle(), top+rowGap/2, to.Middle(), top+rowGap/4, to.Middle(), to.Y-8, to.Y-1)
}
