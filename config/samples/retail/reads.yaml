# Either of the first two skills identifies the customer. `once` restricts the room to that customer.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: find-user-id-by-email
spec:
  station: retail
  cognitive:
    objective: identify the customer by email; start with this or with their name and zip code, even if they give a user id
  invoke:
    tool: find_user_id_by_email
  remember:
    - {name: user_id, value: $response, once: true}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: find-user-id-by-name-zip
spec:
  station: retail
  cognitive:
    objective: identify the customer by first name, last name and zip code
  invoke:
    tool: find_user_id_by_name_zip
  remember:
    - {name: user_id, value: $response, once: true}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: get-user-details
spec:
  station: retail
  cognitive:
    objective: read the customer's profile, payment methods and order ids
  ruleSets: [identified, own-profile]
  invoke:
    tool: get_user_details
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: get-order-details
spec:
  station: retail
  cognitive:
    objective: read one of the customer's orders, with its status, items and payments
  ruleSets: [identified, own-order]
  invoke:
    tool: get_order_details
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: list-all-product-types
spec:
  station: retail
  cognitive:
    objective: list the shop's products and their product ids
  ruleSets: [identified]
  invoke:
    tool: list_all_product_types
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: get-product-details
spec:
  station: retail
  cognitive:
    objective: read a product's variants by its product id, which is not an item id
  ruleSets: [identified]
  invoke:
    tool: get_product_details
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: get-item-details
spec:
  station: retail
  cognitive:
    objective: read one variant's options, price and availability by its item id
  ruleSets: [identified]
  invoke:
    tool: get_item_details
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: calculate
spec:
  station: retail
  cognitive:
    objective: work out an arithmetic expression
  invoke:
    tool: calculate
