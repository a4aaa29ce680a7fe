package tools

import "fmt"

// phoneLine is a customer's broadband line. Its unexported fields are faults that only a test can find.
type phoneLine struct {
	ID        string  `json:"id"`
	Outage    bool    `json:"outage"`
	Suspended bool    `json:"suspended"`
	Overdue   float64 `json:"overdue"`

	routerHung, routerBroken, cableCut bool
}

type lineTest struct {
	Online bool `json:"online"`
	// Fault is empty if the line is online.
	Fault string `json:"fault"`
}

func (l *phoneLine) test() any {
	switch {
	case l.Outage || l.cableCut:
		return lineTest{Fault: "network"}
	case l.Suspended:
		return lineTest{Fault: "account"}
	case l.routerHung || l.routerBroken:
		return lineTest{Fault: "router"}
	default:
		return lineTest{Online: true}
	}
}

type lineRef struct {
	Line string `json:"line" jsonschema:"the id of the line, from L-1 to L-7"`
}

type callTransfer struct {
	lineRef
	Summary string `json:"summary" jsonschema:"the problem, and what has been tried"`
}

func troubleshooting(s *server) {
	lines := map[string]*phoneLine{
		"L-1": {ID: "L-1", routerHung: true},
		"L-2": {ID: "L-2", routerBroken: true},
		"L-3": {ID: "L-3", cableCut: true},
		"L-4": {ID: "L-4", Outage: true},
		"L-5": {ID: "L-5", Suspended: true},
		"L-6": {ID: "L-6", Suspended: true, Overdue: 48},
		"L-7": {ID: "L-7"},
	}
	on := func(work func(*phoneLine) any) func(lineRef) (any, error) {
		return func(in lineRef) (any, error) {
			line, err := find(lines, "line", in.Line)
			if err != nil {
				return nil, err
			}
			return work(line), nil
		}
	}
	orders := 0
	order := func(kind string) func(lineRef) (any, error) {
		return on(func(*phoneLine) any {
			orders++
			return map[string]string{"reference": fmt.Sprintf("%s-%d", kind, orders)}
		})
	}
	read(s, "get_line", "A line's account, and whether its area has an outage.", on(func(l *phoneLine) any { return l }))
	read(s, "test_line", "Tests a line from the exchange to the router.", on((*phoneLine).test))
	write(s, "resume_line", "Lifts a line's suspension.", on(func(l *phoneLine) any { l.Suspended = false; return l }))
	write(s, "reboot_router", "Reboots a line's router.", on(func(l *phoneLine) any { l.routerHung = false; return "The router has rebooted." }))
	write(s, "watch_outage", "Texts the customer when the outage ends.", order("watch"))
	write(s, "ship_router", "Ships a new router.", order("shipment"))
	write(s, "book_engineer", "Books a visit by an engineer.", order("visit"))
	write(s, "transfer_call", "Transfers the customer to a person.", func(in callTransfer) (any, error) { return order("transfer")(in.lineRef) })
}
