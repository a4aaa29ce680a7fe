# Both playbooks list their skills as exclusive, so no write can be made outside a journey. Both
# have an intent, so the model may open them once the station is calibrated.
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: meal-order
spec:
  station: canteen
  goal: one person's meal is ordered, for pickup or delivery
  activation:
    intent: order a meal for myself
    examples:
      - I'm hungry, get me something to eat
      - I'd like a bowl of soup for my lunch
      - can I have one curry to take away
    exclusiveSkills: [choose-dishes, choose-handover, courier-note]
  tasks:
    - name: dishes
      label: Your dishes
      skill: choose-dishes
    - name: handover
      label: Pickup or delivery
      after: [dishes]
      oneOf:
        - name: pickup
          skill: choose-handover
          kind: pickup
          params: &order
            order_id: $submitted[dishes.order].id
        - name: delivery
          skill: choose-handover
          kind: delivery
          when: "'soup' not in $selection.kinds" # Soup cannot be delivered.
          params: *order
    - name: note
      label: Note for the courier
      skill: courier-note
      required: false
      when: "'delivery' in $selection.kinds"
      params: *order
  submitGuards:
    - check: $selection.items | filter(.skill == 'choose-dishes') | sum(.item.quantity) <= 4
      message: a meal has at most 4 portions; more is a group lunch
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: group-lunch
spec:
  station: canteen
  goal: the group's lunch is ordered, and charged to its team
  activation:
    when: "'company-agent' in profiles"
    intent: order for several people
    examples:
      - we need lunch for the whole team
      - food for twelve people at our meeting
      - cater the workshop for all of us
    exclusiveSkills: [choose-dishes, choose-handover, charge-team]
  tasks:
    - name: dishes
      label: The group's dishes
      skill: choose-dishes
    - name: handover
      label: Pickup or delivery
      after: [dishes]
      choose: rule # The first method whose `when` is true is the only one allowed.
      oneOf:
        - name: pickup
          skill: choose-handover
          kind: pickup
          when: "'soup' in $selection.kinds"
          params: &order
            order_id: $submitted[dishes.order].id
        - name: delivery
          skill: choose-handover
          kind: delivery
          params: *order
    - name: billing
      label: Who pays
      skill: charge-team
      after: [handover]
      params: *order
