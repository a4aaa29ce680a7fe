openapi: 3.0.3
info: {title: Parcels, version: "1"}
servers:
  - url: /parcels
paths:
  /shipments/{id}:
    get:
      operationId: getShipment
      summary: One shipment. The ids are P-1, P-2 and P-3.
      parameters:
        - $ref: "#/components/parameters/id"
      responses:
        "200": {description: The shipment.}
        "404": {description: There is no such shipment.}
  /shipments/{id}/bookings:
    post:
      operationId: bookDelivery
      summary: Books a delivery slot.
      parameters:
        - $ref: "#/components/parameters/id"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [slot]
              properties:
                slot: {type: string}
      responses:
        "201": {description: The booking.}
        "404": {description: There is no such shipment or slot.}
        "409": {description: The slot is taken.}
  /slots:
    get:
      operationId: listSlots
      summary: The free delivery slots.
      parameters:
        - name: days
          in: query
          explode: false
          schema: {type: array, items: {type: string, enum: [monday, tuesday]}}
      responses:
        "200": {description: The slots.}
  /messages:
    post:
      operationId: sendMessage
      summary: Tells a shipment's recipient about a booking.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              required: [booking, text]
              properties:
                booking: {type: string}
                text: {type: string}
      responses:
        "204": {description: The message is sent.}
        "404": {description: There is no such booking.}
components:
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
