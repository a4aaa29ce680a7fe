package compiler

import (
	"math/big"
	"slices"
)

// graph is a dependency graph of skills, or of a playbook's tasks.
type graph struct {
	edges [][]int
	// reach is the transitive closure. For each node, it has a bit for every node reachable by one or more edges.
	reach []big.Int
}

func newGraph(edges [][]int) *graph {
	g := &graph{edges: edges, reach: make([]big.Int, len(edges))}
	for from, targets := range edges {
		for _, to := range targets {
			g.reach[from].SetBit(&g.reach[from], to, 1)
		}
	}
	for via := range edges {
		if len(edges[via]) == 0 {
			continue
		}
		for from := range edges {
			if g.reaches(from, via) {
				g.reach[from].Or(&g.reach[from], &g.reach[via])
			}
		}
	}
	return g
}

func (g *graph) reaches(from, to int) bool { return g.reach[from].Bit(to) == 1 }

// shareLoop reports whether a loop goes through both nodes.
func (g *graph) shareLoop(a, b int) bool { return g.reaches(a, b) && g.reaches(b, a) }

// loop returns a shortest cycle through start, which must be on a cycle. The result begins and ends with start.
func (g *graph) loop(start int) []int {
	previous := map[int]int{}
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.edges[queue[0]] {
			if _, seen := previous[next]; !seen && g.reaches(next, start) {
				previous[next], queue = queue[0], append(queue, next)
			}
		}
	}
	loop := []int{start}
	for node := previous[start]; node != start; node = previous[node] {
		loop = append(loop, node)
	}
	loop = append(loop, start)
	slices.Reverse(loop)
	return loop
}
