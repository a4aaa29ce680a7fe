- name: nothing is read before the customer is identified
  caller: &agent {id: shop-agent}
  tools: &shop
    find_user_id_by_email: customer-one
    find_user_id_by_name_zip: customer-two
    get_user_details: {orders: [A-1]}
  steps:
    - call: get_user_details
      args: {user_id: customer-one}
      expect: &unidentified {refusal: GuardFailed, message: first identify, sent: []}
    - {call: get_order_details, args: {order_id: A-1}, expect: *unidentified}
    - {call: list_all_product_types, expect: *unidentified}
    - {call: get_product_details, args: {product_id: kettle}, expect: *unidentified}
    - {call: get_item_details, args: {item_id: kettle-1l}, expect: *unidentified}
    - call: transfer_to_human_agents
      args: {summary: cannot be identified}
      expect: {sent: [{tool: transfer_to_human_agents}]}

- name: a conversation is restricted to one customer
  caller: *agent
  tools: *shop
  steps:
    - &identify {call: find_user_id_by_email, args: {email: one@example.com}}
    - call: find_user_id_by_name_zip
      args: {first_name: Customer, last_name: Two, zip: "10002"}
      expect: {refusal: MemoryConflict, hidden: [customer-two]}
    - call: get_user_details
      args: {user_id: customer-two}
      expect: {refusal: GuardFailed, message: only the identified customer}
    - call: get_order_details
      args: {order_id: B-1}
      expect: {refusal: GuardFailed, message: no such order}
    - call: get_order_details
      args: {order_id: A-1}
      expect: {sent: [{tool: get_user_details}, {tool: get_order_details}]}

- name: a customer changes their own default address
  caller: *agent
  tools: *shop
  steps:
    - call: modify_user_address
      args: &address {user_id: customer-one, address1: 2 Other Road, address2: "", city: Boston, state: MA, country: USA, zip: "02108"}
      expect: {refusal: GuardFailed, message: first identify}
    - *identify
    - call: modify_user_address
      args: {<<: *address, user_id: customer-two}
      expect: {refusal: GuardFailed, message: only the identified customer}
    - call: modify_user_address
      args: {<<: *address, address1: 2 Otter Road}
      expect: {playbook: change-default-address, sent: []}
    - call: modify_user_address
      args: *address
      expect: {lines: [default-address]}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: modify_user_address, args: *address}

- name: a person can take over during a journey, and what was staged stays unsent
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: modify_user_address, args: *address}
    - call: transfer_to_human_agents
      args: {summary: wants an invoice}
      expect: {lines: [default-address], sent: [{tool: transfer_to_human_agents}]}
