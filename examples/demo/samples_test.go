package demo_test

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/examples/demo"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
)

type args = demo.Args

// conversation is a real MCP client in one room of a sample that runs with its real tool server.
type conversation struct {
	*testing.T
	site  *demo.Site
	agent *demo.Agent
	seen  int
}

func converse(t *testing.T, sample string) *conversation {
	t.Parallel()
	site, err := demo.Start(t.Context(), sample, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := site.Close(); err != nil {
			t.Error(err)
		}
	})
	agent, err := site.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Close() })
	return &conversation{T: t, site: site, agent: agent}
}

func (c *conversation) try(tool string, given args) protocol.Answer {
	c.Helper()
	answer, err := c.agent.Call(c.Context(), "room", tool, given)
	if err != nil {
		c.Fatal(err)
	}
	return answer
}

func (c *conversation) call(tool string, given args) protocol.Answer {
	c.Helper()
	answer := c.try(tool, given)
	if answer.Refusal != nil {
		c.Fatalf("%s was refused: %s", tool, answer.Text)
	}
	return answer
}

func (c *conversation) reads(tool string, given args, part string) {
	c.Helper()
	if text := c.call(tool, given).Text; !strings.Contains(text, part) {
		c.Fatalf("%s answered %s, which lacks %s", tool, text, part)
	}
}

func (c *conversation) refused(tool string, given args, message string) {
	c.Helper()
	if answer := c.try(tool, given); answer.Refusal == nil || !strings.Contains(answer.Refusal.Message, message) {
		c.Fatalf("%s was not refused with %q: %s", tool, message, answer.Text)
	}
}

// received checks the writes that have reached the tool server since the last check.
func (c *conversation) received(want ...string) {
	c.Helper()
	var got []string
	for _, write := range c.site.Writes()[c.seen:] {
		var arguments any
		if err := json.Unmarshal(write.Arguments, &arguments); err != nil {
			c.Fatal(err)
		}
		got = append(got, write.Tool+" "+string(exactjson.Encode(arguments)))
	}
	if c.seen += len(got); !slices.Equal(got, want) {
		c.Fatalf("the tool server received\n%s\nnot\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// submit checks that nothing was sent before the submit, and that the submit sends these writes.
func (c *conversation) submit(want ...string) {
	c.Helper()
	c.received()
	c.call("submit_selection", args{"digest": c.call("get_selection", args{}).Selection.Digest})
	c.received(want...)
}

func (c *conversation) pick(dish string, quantity int) {
	c.Helper()
	for _, offer := range c.call("choose_dishes", args{}).Offers {
		if offer.Item["id"] == dish {
			c.call("add_to_selection", args{"offer": offer.ID, "quantity": quantity})
			return
		}
	}
	c.Fatalf("no %s is offered", dish)
}

func TestCanteenMealOrder(t *testing.T) {
	c := converse(t, "canteen")
	c.reads("read_menu", args{}, "Leek soup")
	c.refused("choose_dishes", args{}, "meal-order")
	c.call("start_playbook", args{"playbook": "meal-order"})
	c.pick("curry", 1)
	c.pick("salad", 2)
	c.call("choose_handover", args{"kind": "delivery", "address": "room 12"})
	c.call("courier_note", args{"text": "knock twice"})
	c.submit(
		`place_order {"dishes":[{"id":"curry","quantity":1},{"id":"salad","quantity":2}]}`,
		`book_delivery {"address":"room 12","order_id":"order-1"}`,
		`tell_courier {"order_id":"order-1","text":"knock twice"}`,
	)
}

func TestCanteenGroupLunchSpendsTheBudget(t *testing.T) {
	c := converse(t, "canteen")
	prepare := func() {
		c.call("start_playbook", args{"playbook": "group-lunch"})
		c.pick("lasagne", 6)
		c.pick("leek", 6)
		c.call("choose_handover", args{"kind": "pickup"})
	}
	prepare()
	c.call("charge_team", args{"team": "design"})
	c.submit(
		`place_order {"dishes":[{"id":"lasagne","quantity":6},{"id":"leek","quantity":6}]}`,
		`book_pickup {"order_id":"order-1"}`,
		`charge_team {"order_id":"order-1","team":"design"}`,
	)
	prepare()
	c.refused("charge_team", args{"team": "design"}, "does not cover")
}

func TestSupportTicket(t *testing.T) {
	for tool, id := range map[string]string{"refund": "refund-1", "issue_credit": "credit-1"} {
		t.Run(tool, func(t *testing.T) {
			c := converse(t, "support")
			c.reads("read_ticket", args{"ticket_id": "T-1"}, "teapot")
			c.refused("reply", args{"text": "Sorry."}, "Gesture")
			c.call(tool, args{"amount": 34.9})
			c.call("reply", args{"text": "Sorry."})
			c.submit(tool+` {"amount":34.9,"ticket_id":"T-1"}`, `send_reply {"draft":"draft-1","refund_id":"`+id+`"}`)
			c.refused(tool, args{"amount": 1}, "already had")
		})
	}
}

func shopper(t *testing.T) *conversation {
	c := converse(t, "retail")
	c.reads("find_user_id_by_email", args{"email": "one@example.com"}, "customer-one")
	return c
}

func addressOf(key, id string) args {
	return args{key: id, "address1": "2 Other Road", "address2": "", "city": "Boston", "state": "MA", "country": "USA", "zip": "02108"}
}

// stage stages a write, and returns it in the form in which the tool server must receive it.
func (c *conversation) stage(tool string, given args) string {
	c.Helper()
	c.call(tool, given)
	return tool + " " + string(exactjson.Encode(given))
}

func TestRetailReads(t *testing.T) {
	c := shopper(t)
	c.reads("find_user_id_by_name_zip", args{"first_name": "Customer", "last_name": "One", "zip": "10001"}, "customer-one")
	c.reads("get_user_details", args{"user_id": "customer-one"}, "gift-1")
	c.reads("get_order_details", args{"order_id": "A-4"}, "boots-42")
	c.reads("list_all_product_types", args{}, "Walking boots")
	c.reads("get_product_details", args{"product_id": "kettle"}, "kettle-3l")
	c.reads("get_item_details", args{"item_id": "kettle-2l"}, "42.5")
	c.reads("calculate", args{"expression": "(42.5 - 30) / 2"}, "6.25")
	c.refused("get_order_details", args{"order_id": "B-1"}, "no such order")
	c.received()
}

func TestRetailJourneys(t *testing.T) {
	c := shopper(t)
	cancel := args{"order_id": "A-1", "reason": "ordered by mistake"}
	c.submit(c.stage("cancel_pending_order", cancel))
	c.refused("cancel_pending_order", cancel, "only a pending order")

	items := c.stage("modify_pending_order_items",
		args{"order_id": "A-2", "item_ids": []string{"kettle-1l"}, "new_item_ids": []string{"kettle-3l"}, "payment_method_id": "paypal-1"})
	payment := c.stage("modify_pending_order_payment", args{"order_id": "A-2", "payment_method_id": "paypal-1"})
	c.submit(c.stage("modify_pending_order_address", addressOf("order_id", "A-2")), payment, items)
	c.refused("modify_pending_order_address", addressOf("order_id", "A-2"), "only a pending order")

	c.submit(c.stage("exchange_delivered_order_items",
		args{"order_id": "A-3", "item_ids": []string{"kettle-1l", "kettle-1l"}, "new_item_ids": []string{"kettle-2l", "kettle-2l"}, "payment_method_id": "gift-1"}))
	c.reads("get_user_details", args{"user_id": "customer-one"}, `"balance":15`)
	c.submit(c.stage("return_delivered_order_items", args{"order_id": "A-4", "item_ids": []string{"boots-42"}, "payment_method_id": "paypal-1"}))
	c.submit(c.stage("modify_user_address", addressOf("user_id", "customer-one")))
	c.received(c.stage("transfer_to_human_agents", args{"summary": "wants an invoice"}))
}

func TestRetailTakesItsSchemasFromTheShop(t *testing.T) {
	c := shopper(t)
	c.refused("modify_pending_order_address", args{"order_id": "A-1"}, "address1")
	c.refused("modify_pending_order_payment", args{"order_id": "A-1", "payment_method_id": "paypal-1", "discount": 5}, "discount")
	c.refused("return_delivered_order_items", args{"order_id": "A-4", "item_ids": nil, "payment_method_id": "paypal-1"}, "choose from the items")
}

func TestRetailGiftCardIsNotSpentTwice(t *testing.T) {
	c := shopper(t)
	first := c.stage("modify_pending_order_payment", args{"order_id": "A-1", "payment_method_id": "gift-1"})
	c.call("modify_pending_order_items",
		args{"order_id": "A-2", "item_ids": []string{"kettle-1l"}, "new_item_ids": []string{"kettle-2l"}, "payment_method_id": "gift-1"})
	c.try("submit_selection", args{"digest": c.call("get_selection", args{}).Selection.Digest})
	c.received(first)
}
