package tools

import "fmt"

type ticket struct {
	ID          string  `json:"ticket_id"`
	Complaint   string  `json:"complaint"`
	Paid        float64 `json:"paid"`
	Compensated float64 `json:"compensated"`
	Reply       string  `json:"reply,omitempty"`
	Escalation  string  `json:"escalation,omitempty"`
}

type draft struct {
	ticket *ticket
	text   string
}

type helpdesk struct {
	tickets  map[string]*ticket
	drafts   map[string]*draft
	payments int
}

func support(s *server) {
	h := &helpdesk{drafts: map[string]*draft{}, tickets: map[string]*ticket{
		"T-1": {ID: "T-1", Complaint: "The teapot arrived with its lid in two pieces.", Paid: 34.9},
		"T-2": {ID: "T-2", Complaint: "The desk is three weeks late.", Paid: 420},
		"T-3": {ID: "T-3", Complaint: "I was charged twice for one lamp.", Paid: 118, Compensated: 59},
	}}
	read(s, "get_ticket", "One ticket. The ids are T-1, T-2 and T-3.", h.ticket)
	read(s, "draft_reply", "Prepares a reply, and sends nothing.", h.draft)
	write(s, "refund", "Pays money back.", h.pay("refund"))
	write(s, "issue_credit", "Gives store credit.", h.pay("credit"))
	write(s, "send_reply", "Sends a draft, with the reference of a refund or a credit.", h.send)
	write(s, "escalate_ticket", "Passes a ticket to a supervisor.", h.escalate)
}

type ticketRef struct {
	TicketID string `json:"ticket_id"`
}

func (h *helpdesk) ticket(in ticketRef) (any, error) { return find(h.tickets, "ticket", in.TicketID) }

type compensation struct {
	ticketRef
	Amount float64 `json:"amount"`
}

func (h *helpdesk) pay(form string) func(compensation) (any, error) {
	return func(in compensation) (any, error) {
		t, err := find(h.tickets, "ticket", in.TicketID)
		if err != nil {
			return nil, err
		}
		t.Compensated = toCents(t.Compensated + in.Amount)
		h.payments++
		return map[string]string{"id": fmt.Sprintf("%s-%d", form, h.payments)}, nil
	}
}

type reply struct {
	ticketRef
	Text string `json:"text"`
}

func (h *helpdesk) draft(in reply) (any, error) {
	t, err := find(h.tickets, "ticket", in.TicketID)
	if err != nil {
		return nil, err
	}
	id := fmt.Sprintf("draft-%d", len(h.drafts)+1)
	h.drafts[id] = &draft{ticket: t, text: in.Text}
	return map[string]string{"draft": id}, nil
}

type sending struct {
	Draft    string `json:"draft"`
	RefundID string `json:"refund_id"`
}

func (h *helpdesk) send(in sending) (any, error) {
	d, err := find(h.drafts, "draft", in.Draft)
	if err != nil {
		return nil, err
	}
	d.ticket.Reply = fmt.Sprintf("%s (reference %s)", d.text, in.RefundID)
	return d.ticket, nil
}

type escalation struct {
	ticketRef
	Reason string `json:"reason"`
}

func (h *helpdesk) escalate(in escalation) (any, error) {
	t, err := find(h.tickets, "ticket", in.TicketID)
	if err == nil {
		t.Escalation = in.Reason
	}
	return t, err
}
