package tools

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

func retail(server *server) {
	s := newShop()
	read(server, "find_user_id_by_email", "The id of the customer with this email.", s.byEmail)
	read(server, "find_user_id_by_name_zip", "The id of the customer with this name and zip code.", s.byName)
	read(server, "get_user_details", "A customer's profile.", s.user)
	read(server, "get_order_details", "An order.", s.order)
	read(server, "get_product_details", "A product and its variants.", s.product)
	read(server, "get_item_details", "One variant of a product.", s.item)
	read(server, "list_all_product_types", "Each product's id, by its name.", s.catalogue)
	read(server, "calculate", "The value of an arithmetic expression.", calculate)
	write(server, "cancel_pending_order", "Cancels an order and refunds it.", s.cancel)
	write(server, "modify_pending_order_address", "Ships an order elsewhere.", s.redirect)
	write(server, "modify_pending_order_payment", "Pays for an order another way.", s.repay)
	write(server, "modify_pending_order_items", "Swaps items of an order before it ships.", s.swap("pending (item modified)"))
	write(server, "exchange_delivered_order_items", "Swaps items of an order after its delivery.", s.swap("exchange requested"))
	write(server, "return_delivered_order_items", "Asks for items to be sent back.", s.takeBack)
	write(server, "modify_user_address", "Changes a customer's default address.", s.move)
	write(server, "transfer_to_human_agents", "Hands the conversation to a person.", transfer)
}

func (s *shop) identify(matches func(*user) bool) (any, error) {
	for id, u := range s.users {
		if matches(u) {
			return id, nil
		}
	}
	return nil, errors.New("no customer matches")
}

type email struct {
	Email string `json:"email"`
}

func (s *shop) byEmail(in email) (any, error) {
	return s.identify(func(u *user) bool { return strings.EqualFold(u.Email, in.Email) })
}

type nameAndZip struct {
	name
	Zip string `json:"zip"`
}

func (s *shop) byName(in nameAndZip) (any, error) {
	return s.identify(func(u *user) bool {
		return strings.EqualFold(u.Name.First, in.First) && strings.EqualFold(u.Name.Last, in.Last) && u.Address.Zip == in.Zip
	})
}

type userRef struct {
	UserID string `json:"user_id"`
}

type productRef struct {
	ProductID string `json:"product_id"`
}

type itemRef struct {
	ItemID string `json:"item_id"`
}

func (s *shop) user(in userRef) (any, error)       { return find(s.users, "customer", in.UserID) }
func (s *shop) order(in orderRef) (any, error)     { return find(s.orders, "order", in.OrderID) }
func (s *shop) product(in productRef) (any, error) { return find(s.products, "product", in.ProductID) }
func (s *shop) item(in itemRef) (any, error)       { return find(s.items, "item", in.ItemID) }

func (s *shop) catalogue(struct{}) (any, error) {
	ids := map[string]string{}
	for id, p := range s.products {
		ids[p.Name] = id
	}
	return ids, nil
}

type arithmetic struct {
	Expression string `json:"expression"`
}

func calculate(in arithmetic) (any, error) {
	if strings.Trim(in.Expression, "0123456789+-*/(). ") != "" {
		return nil, errors.New("write only numbers, + - * / and parentheses")
	}
	compiled, err := expression.Compile(in.Expression)
	if err != nil {
		return nil, err
	}
	value, err := compiled.Value(expression.Env{})
	return exactjson.Text(value), err
}

// charge takes an amount from one of the customer's payment methods. A negative amount is a refund.
func (s *shop) charge(o *order, methodID string, amount float64) error {
	method, err := find(s.users[o.UserID].PaymentMethods, "payment method", methodID)
	if err != nil {
		return err
	}
	if method.Balance != nil {
		*method.Balance = toCents(*method.Balance - amount)
	}
	entry := payment{Type: "payment", Amount: toCents(math.Abs(amount)), Method: methodID}
	if amount < 0 {
		entry.Type = "refund"
	}
	o.Payments = append(o.Payments, entry)
	return nil
}

func (s *shop) amend(ref orderRef, change func(*order) error) (any, error) {
	o, err := find(s.orders, "order", ref.OrderID)
	if err != nil {
		return nil, err
	}
	return o, change(o)
}

type cancellation struct {
	orderRef
	Reason string `json:"reason"`
}

func (s *shop) cancel(in cancellation) (any, error) {
	return s.amend(in.orderRef, func(o *order) error {
		// After a change of payment method, only the last payment needs a refund.
		for _, p := range slices.Backward(o.Payments) {
			if p.Type == "payment" {
				o.Status, o.Request = "cancelled", in
				return s.charge(o, p.Method, -p.Amount)
			}
		}
		return errors.New("the order was never paid")
	})
}

type shippingAddress struct {
	orderRef
	address
}

func (s *shop) redirect(in shippingAddress) (any, error) {
	return s.amend(in.orderRef, func(o *order) error {
		o.Address = in.address
		return nil
	})
}

type orderPayment struct {
	orderRef
	Method string `json:"payment_method_id"`
}

func (s *shop) repay(in orderPayment) (any, error) {
	return s.amend(in.orderRef, func(o *order) error {
		first := o.Payments[0]
		if err := s.charge(o, in.Method, first.Amount); err != nil {
			return err
		}
		return s.charge(o, first.Method, -first.Amount)
	})
}

type orderItems struct {
	orderPayment
	ItemIDs []string `json:"item_ids" jsonschema:"Items of the order, each as many times as it is meant."`
}

func (s *shop) takeBack(in orderItems) (any, error) {
	return s.amend(in.orderRef, func(o *order) error {
		o.Status, o.Request = "return requested", in
		return nil
	})
}

type itemSwap struct {
	orderItems
	NewItemIDs []string `json:"new_item_ids" jsonschema:"The replacement of each of item_ids, in the same order."`
}

func (s *shop) swap(status string) func(itemSwap) (any, error) {
	return func(in itemSwap) (any, error) {
		return s.amend(in.orderRef, func(o *order) error {
			if len(in.NewItemIDs) != len(in.ItemIDs) {
				return errors.New("the two lists differ in length")
			}
			kept, added, due := slices.Clone(o.Items), []*variant{}, 0.0
			for n, oldID := range in.ItemIDs {
				i := slices.IndexFunc(kept, func(item *variant) bool { return item.ItemID == oldID })
				replacement := s.items[in.NewItemIDs[n]]
				if i < 0 || replacement == nil {
					return fmt.Errorf("%q cannot be swapped for %q", oldID, in.NewItemIDs[n])
				}
				due += replacement.Price - kept[i].Price
				kept, added = slices.Delete(kept, i, i+1), append(added, replacement)
			}
			if err := s.charge(o, in.Method, due); err != nil {
				return err
			}
			o.Status, o.Request, o.Items = status, in, slices.Concat(kept, added)
			return nil
		})
	}
}

type defaultAddress struct {
	userRef
	address
}

func (s *shop) move(in defaultAddress) (any, error) {
	u, err := find(s.users, "customer", in.UserID)
	if err == nil {
		u.Address = in.address
	}
	return u, err
}

type handover struct {
	Summary string `json:"summary"`
}

func transfer(handover) (any, error) { return "A person will take over.", nil }
