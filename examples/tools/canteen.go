package tools

import (
	"fmt"
	"slices"
)

type dish struct {
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	Price     float64 `json:"price"`
	Available bool    `json:"available"`
}

var (
	dishes = []dish{
		{"curry", "Chickpea curry", 9.5, true},
		{"lasagne", "Spinach lasagne", 11, true},
		{"salad", "Chicken salad", 8.9, true},
		{"pie", "Fish pie", 12.5, false},
	}
	soups = []dish{
		{"leek", "Leek soup", 4.5, true},
		{"miso", "Miso soup", 3.8, true},
	}
)

type mealOrder struct {
	ID       string  `json:"order_id"`
	Total    float64 `json:"total"`
	Handover string  `json:"handover,omitempty"`
	Note     string  `json:"note,omitempty"`
	Team     string  `json:"charged_to,omitempty"`
}

type team struct {
	Budget float64 `json:"budget"`
}

type kitchen struct {
	orders map[string]*mealOrder
	teams  map[string]*team
}

func canteen(s *server) {
	k := &kitchen{orders: map[string]*mealOrder{}, teams: map[string]*team{"design": {120}, "platform": {800}}}
	read(s, "get_menu", "Today's dishes and soups.", k.menu)
	read(s, "get_team", "What is left of a team's budget.", k.team)
	write(s, "place_order", "Has dishes cooked.", k.place)
	write(s, "book_pickup", "Keeps an order at the counter.", k.pickup)
	write(s, "book_delivery", "Gives an order to a courier.", k.deliver)
	write(s, "tell_courier", "Leaves a note for an order's courier.", k.tell)
	write(s, "charge_team", "Takes an order's total from a team's budget.", k.charge)
}

func (*kitchen) menu(struct{}) (any, error) {
	return map[string]any{"dishes": dishes, "soups": soups}, nil
}

type teamRef struct {
	Team string `json:"team"`
}

func (k *kitchen) team(in teamRef) (any, error) { return find(k.teams, "team", in.Team) }

type portions struct {
	Dishes []struct {
		ID       string `json:"id"`
		Quantity int    `json:"quantity"`
	} `json:"dishes"`
}

func (k *kitchen) place(in portions) (any, error) {
	menu, order := slices.Concat(dishes, soups), &mealOrder{ID: fmt.Sprintf("order-%d", len(k.orders)+1)}
	for _, line := range in.Dishes {
		i := slices.IndexFunc(menu, func(d dish) bool { return d.ID == line.ID })
		if i < 0 {
			return nil, fmt.Errorf("there is no dish %q", line.ID)
		}
		order.Total = toCents(order.Total + menu[i].Price*float64(line.Quantity))
	}
	k.orders[order.ID] = order
	return order, nil
}

type orderRef struct {
	OrderID string `json:"order_id"`
}

func (k *kitchen) amend(ref orderRef, change func(*mealOrder)) (any, error) {
	order, err := find(k.orders, "order", ref.OrderID)
	if err == nil {
		change(order)
	}
	return order, err
}

func (k *kitchen) pickup(in orderRef) (any, error) {
	return k.amend(in, func(order *mealOrder) { order.Handover = "at the counter" })
}

type delivery struct {
	orderRef
	Address string `json:"address"`
}

func (k *kitchen) deliver(in delivery) (any, error) {
	return k.amend(in.orderRef, func(order *mealOrder) { order.Handover = "to " + in.Address })
}

type courierNote struct {
	orderRef
	Text string `json:"text"`
}

func (k *kitchen) tell(in courierNote) (any, error) {
	return k.amend(in.orderRef, func(order *mealOrder) { order.Note = in.Text })
}

type charge struct {
	orderRef
	teamRef
}

func (k *kitchen) charge(in charge) (any, error) {
	payer, err := find(k.teams, "team", in.Team)
	if err != nil {
		return nil, err
	}
	return k.amend(in.orderRef, func(order *mealOrder) {
		order.Team, payer.Budget = in.Team, toCents(payer.Budget-order.Total)
	})
}
