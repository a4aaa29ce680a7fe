package tools

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
)

//go:embed parcels.yaml
var parcelsDocument []byte

type shipment struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Slot   string `json:"slot,omitempty"`
}

type slot struct {
	ID    string `json:"id"`
	Day   string `json:"day"`
	Hours string `json:"hours"`
	taken bool
}

// carrier is a plain REST server, which parcels.yaml describes.
type carrier struct {
	onWrite   func(Write)
	mutex     sync.Mutex
	shipments map[string]*shipment
	slots     []*slot
	bookings  []string
}

func parcels(onWrite func(Write)) http.Handler {
	c := &carrier{
		onWrite: onWrite,
		shipments: map[string]*shipment{
			"P-1": {ID: "P-1", Status: "missed"}, "P-2": {ID: "P-2", Status: "missed"}, "P-3": {ID: "P-3", Status: "delivered"},
		},
		slots: []*slot{{ID: "S-1", Day: "monday", Hours: "8-12"}, {ID: "S-2", Day: "monday", Hours: "14-18"}, {ID: "S-3", Day: "tuesday", Hours: "8-12"}},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /openapi.yaml", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(parcelsDocument) })
	mux.Handle("GET /shipments/{id}", c.serve(c.shipment))
	mux.Handle("POST /shipments/{id}/bookings", c.serve(c.book))
	mux.Handle("GET /slots", c.serve(c.freeSlots))
	mux.Handle("POST /messages", c.serve(c.message))
	return http.MaxBytesHandler(mux, 1<<20)
}

// serve handles one request at a time, and writes the response as JSON.
func (c *carrier) serve(handle func(*http.Request) (status int, answer any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		status, answer := handle(r)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		if answer != nil {
			_ = json.NewEncoder(w).Encode(answer)
		}
	}
}

func problem(status int, detail string) (int, any) {
	return status, map[string]string{"detail": detail}
}

func (c *carrier) wrote(operation string, arguments map[string]string) {
	encoded, _ := json.Marshal(arguments) // Strings always encode.
	c.onWrite(Write{Tool: operation, Arguments: encoded})
}

func (c *carrier) shipment(r *http.Request) (int, any) {
	found, err := find(c.shipments, "shipment", r.PathValue("id"))
	if err != nil {
		return problem(http.StatusNotFound, err.Error())
	}
	return http.StatusOK, found
}

func (c *carrier) freeSlots(r *http.Request) (int, any) {
	days := r.URL.Query().Get("days")
	return http.StatusOK, slices.DeleteFunc(slices.Clone(c.slots), func(s *slot) bool {
		return s.taken || days != "" && !slices.Contains(strings.Split(days, ","), s.Day)
	})
}

func (c *carrier) book(r *http.Request) (int, any) {
	var wanted struct{ Slot string }
	if err := json.NewDecoder(r.Body).Decode(&wanted); err != nil {
		return problem(http.StatusBadRequest, err.Error())
	}
	parcel := c.shipments[r.PathValue("id")]
	i := slices.IndexFunc(c.slots, func(s *slot) bool { return s.ID == wanted.Slot })
	switch {
	case parcel == nil || i < 0:
		return problem(http.StatusNotFound, "there is no such shipment or slot")
	case c.slots[i].taken:
		return problem(http.StatusConflict, "the slot is taken")
	}
	c.slots[i].taken, parcel.Status, parcel.Slot = true, "booked", wanted.Slot
	id := fmt.Sprintf("B-%d", len(c.bookings)+1)
	c.bookings = append(c.bookings, id)
	c.wrote("bookDelivery", map[string]string{"shipment": parcel.ID, "slot": wanted.Slot})
	return http.StatusCreated, map[string]string{"id": id}
}

func (c *carrier) message(r *http.Request) (int, any) {
	booking := r.PostFormValue("booking")
	if !slices.Contains(c.bookings, booking) {
		return problem(http.StatusNotFound, "there is no such booking")
	}
	c.wrote("sendMessage", map[string]string{"booking": booking, "text": r.PostFormValue("text")})
	return http.StatusNoContent, nil
}
