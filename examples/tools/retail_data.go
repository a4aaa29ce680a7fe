package tools

type address struct {
	Address1 string `json:"address1"`
	Address2 string `json:"address2"`
	City     string `json:"city"`
	State    string `json:"state"`
	Country  string `json:"country"`
	Zip      string `json:"zip"`
}

type name struct {
	First string `json:"first_name"`
	Last  string `json:"last_name"`
}

type paymentMethod struct {
	Source string `json:"source"`
	// Balance is set only for a gift card.
	Balance *float64 `json:"balance,omitempty"`
}

type user struct {
	ID             string                    `json:"user_id"`
	Name           name                      `json:"name"`
	Email          string                    `json:"email"`
	Address        address                   `json:"address"`
	PaymentMethods map[string]*paymentMethod `json:"payment_methods"`
	Orders         []string                  `json:"orders"`
}

type variant struct {
	ItemID    string            `json:"item_id"`
	ProductID string            `json:"product_id"`
	Options   map[string]string `json:"options"`
	Price     float64           `json:"price"`
	Available bool              `json:"available"`
}

type product struct {
	ID       string              `json:"product_id"`
	Name     string              `json:"name"`
	Variants map[string]*variant `json:"variants"`
}

type payment struct {
	Type   string  `json:"transaction_type"`
	Amount float64 `json:"amount"`
	Method string  `json:"payment_method_id"`
}

type order struct {
	ID       string     `json:"order_id"`
	UserID   string     `json:"user_id"`
	Status   string     `json:"status"`
	Address  address    `json:"address"`
	Items    []*variant `json:"items"`
	Payments []payment  `json:"payment_history"`
	// Request is what the customer last asked for: a cancellation, a return or an exchange.
	Request any `json:"request,omitempty"`
}

type shop struct {
	users    map[string]*user
	products map[string]*product
	items    map[string]*variant
	orders   map[string]*order
}

func newShop() *shop {
	s := &shop{users: map[string]*user{}, products: map[string]*product{}, items: map[string]*variant{}, orders: map[string]*order{}}
	s.stock("kettle", "Kettle", "capacity", map[string]float64{"1l": 30, "2l": 42.5, "3l": 75})
	s.stock("boots", "Walking boots", "size", map[string]float64{"40": 88, "42": 88, "44": 92})
	s.items["boots-44"].Available = false

	one := s.enrol("one", "10001", map[string]*paymentMethod{
		"card-1": {Source: "credit_card"}, "paypal-1": {Source: "paypal"}, "gift-1": {Source: "gift_card", Balance: new(40.0)},
	})
	s.sell("A-1", one, "pending", "card-1", "kettle-1l")
	s.sell("A-2", one, "pending", "card-1", "kettle-1l", "boots-40")
	s.sell("A-3", one, "delivered", "card-1", "kettle-1l", "kettle-1l", "boots-40")
	s.sell("A-4", one, "delivered", "paypal-1", "boots-42")
	s.sell("A-5", one, "processed", "card-1", "kettle-2l")
	two := s.enrol("two", "10002", map[string]*paymentMethod{"card-2": {Source: "credit_card"}})
	s.sell("B-1", two, "pending", "card-2", "kettle-3l")
	return s
}

func (s *shop) stock(id, title, option string, prices map[string]float64) {
	s.products[id] = &product{ID: id, Name: title, Variants: map[string]*variant{}}
	for value, price := range prices {
		item := &variant{ItemID: id + "-" + value, ProductID: id, Options: map[string]string{option: value}, Price: price, Available: true}
		s.products[id].Variants[item.ItemID], s.items[item.ItemID] = item, item
	}
}

func (s *shop) enrol(last, zip string, methods map[string]*paymentMethod) *user {
	u := &user{
		ID: "customer-" + last, Name: name{First: "Customer", Last: last}, Email: last + "@example.com", PaymentMethods: methods,
		Address: address{Address1: "1 Sample Street", City: "New York", State: "NY", Country: "USA", Zip: zip},
	}
	s.users[u.ID] = u
	return u
}

func (s *shop) sell(id string, to *user, status, method string, itemIDs ...string) {
	o := &order{ID: id, UserID: to.ID, Status: status, Address: to.Address, Payments: []payment{{Type: "payment", Method: method}}}
	for _, itemID := range itemIDs {
		o.Items = append(o.Items, s.items[itemID])
		o.Payments[0].Amount += s.items[itemID].Price
	}
	s.orders[id], to.Orders = o, append(to.Orders, id)
}
