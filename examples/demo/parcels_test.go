package demo_test

import "testing"

func TestParcelsOverREST(t *testing.T) {
	c := converse(t, "parcels")
	c.refused("track_parcel", args{"path": args{"id": ".."}}, "nothing was sent")
	c.refused("track_parcel", args{"id": "P-1"}, "path")
	c.reads("track_parcel", args{"path": args{"id": "P-1"}}, "missed")
	c.refused("tell_recipient", args{"text": "Soon."}, "A new slot")
	offers := c.call("choose_slot", args{"parcel": "P-1", "days": []string{"tuesday"}}).Offers
	if len(offers) != 1 {
		t.Fatalf("got %v", offers)
	}
	c.call("add_to_selection", args{"offer": offers[0].ID})
	c.call("tell_recipient", args{"text": "Tuesday & booking=B-9"})
	c.submit(
		`bookDelivery {"shipment":"P-1","slot":"S-3"}`,
		`sendMessage {"booking":"B-1","text":"Tuesday & booking=B-9"}`,
	)
	c.refused("choose_slot", args{"parcel": "P-1"}, "only a missed delivery")
}
