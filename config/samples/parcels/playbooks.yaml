apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: deliver-again
spec:
  station: parcels
  goal: a missed parcel has a new slot, and its recipient knows
  tasks:
    - {name: slot, skill: choose-slot, label: A new slot}
    - name: notice
      skill: tell-recipient
      label: A message to the recipient
      restage: true # A message that was written for another slot must be written again.
      params: {booking: "$submitted[slot.book].id"}
