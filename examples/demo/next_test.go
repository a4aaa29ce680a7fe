package demo_test

import (
	"encoding/json"
	"io/fs"
	"maps"
	"regexp"
	"strings"
	"testing"

	"convoy.dev/convoy/config/samples"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
)

var office = args{"address1": "9 Work Road", "address2": "", "city": "Albany", "state": "NY", "country": "USA", "zip": "12201"}

// wishes has what the person has said, as the arguments that each tool takes. The answers supply the rest.
var wishes = map[string]args{
	"choose_handover": {"address": "room 12"},
	"charge_team":     {"team": "design"},

	"track_parcel":   {"path": args{"id": "P-1"}},
	"choose_slot":    {"parcel": "P-1", "days": []string{"tuesday"}},
	"tell_recipient": {"text": "It comes on Tuesday."},

	"find_user_id_by_email":          {"email": "one@example.com"},
	"cancel_pending_order":           {"order_id": "A-1", "reason": "no longer needed"},
	"modify_pending_order_address":   with(office, args{"order_id": "A-2"}),
	"modify_user_address":            with(office, args{"user_id": "customer-one"}),
	"return_delivered_order_items":   {"order_id": "A-3", "item_ids": []string{"boots-40"}, "payment_method_id": "card-1"},
	"exchange_delivered_order_items": {"order_id": "A-3", "item_ids": []string{"kettle-1l"}, "new_item_ids": []string{"kettle-2l"}, "payment_method_id": "card-1"},

	"list_nodes": {"pool": "staging"},
	"get_node":   {"node": "stage-1"},

	"read_ticket": {"ticket_id": "T-1"},
	"refund":      {"amount": 10},
	"reply":       {"text": "Sorry."},

	"get_line":      {"line": "L-1"},
	"reboot_router": {"line": "L-1"},
}

func with(some, more args) args {
	all := args{}
	maps.Copy(all, some)
	maps.Copy(all, more)
	return all
}

var namedCall = regexp.MustCompile(`call (\w+)(?:[^{]*(\{.*\})| with digest (\w+)| \(kind (\w+))?`)

// follow makes the first call that an answer's next step names. It reads only the structured content.
func (c *conversation) follow(answer protocol.Answer) protocol.Answer {
	c.Helper()
	if answer.Next == "" { // It is a tool's own result.
		return c.call("get_selection", args{})
	}
	c.Log(answer.Next)
	named := namedCall.FindStringSubmatch(answer.Next)
	if named == nil {
		c.Fatalf("the answer names no call: %s", answer.Text)
	}
	tool, given := named[1], with(wishes[named[1]], nil)
	switch {
	case tool == "add_to_selection":
		given["offer"] = answer.Offers[0].ID
	case named[4] != "":
		given["kind"] = named[4]
	case named[3] != "":
		given["digest"] = named[3]
	case named[2] != "":
		if err := json.Unmarshal([]byte(named[2]), &given); err != nil {
			c.Fatal(err)
		}
	}
	return c.call(tool, given)
}

func TestFollowingTheNextStepFinishesEveryPlaybookOfEverySample(t *testing.T) {
	folders, err := fs.ReadDir(samples.Files, ".")
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		set, err := manifest.LoadFS(samples.Files, folder.Name())
		if err != nil {
			t.Fatal(err)
		}
		station, err := set.Station()
		if err != nil {
			t.Fatal(err)
		}
		for playbook := range station.Plan.PlaybookByName {
			t.Run(folder.Name()+"/"+playbook, func(t *testing.T) {
				c := converse(t, folder.Name())
				answer := c.call("start_playbook", args{"playbook": playbook})
				for calls := 0; !strings.Contains(answer.Text, "Playbook "+playbook+" is completed"); calls++ {
					if calls == 30 {
						t.Fatalf("the journey does not end: %s", answer.Text)
					}
					answer = c.follow(answer)
				}
				if len(c.site.Writes()) == 0 {
					t.Error("nothing was sent")
				}
			})
		}
	}
}
