# Tasks as maps, a choice between two kinds of one skill, a conditional task, and a binding to a choice.
global: {language: fr}

station:
  selection:
    parts:
      remise: {kinds: [pickup, delivery], max_items: 1}

skills:
  - {name: formation, kinds: {company: {}}, auto_trigger: open-company}
  - {name: accounting, kinds: {bookkeeping: {}}, auto_trigger: open-company}
  - {name: takeMealSelection, kinds: {dish: {}, gift: {}}}
  - {name: takeDeliveryOption, kinds: {pickup: {}, delivery: {}}}
  - {name: gift-wrap, kinds: {wrapping: {}}}
  - name: rembourser
    kinds: {refund: {}}
    submit: [{name: pay, tool: refund, keep: {id: $response.id}}]
  - name: avoir
    kinds: {credit: {}}
    submit: [{name: pay, tool: credit, keep: {id: $response.id}}]
  - name: repondre
    params:
      refund_id: {}
    invoke: {method: draftReply}
    kinds: {reply: {}}
    submit:
      - {name: send, tool: sendReply, args: {body.draft: "$item.ref", body.refund_id: "$params.refund_id"}}

playbooks:
  - name: open-company
    goal: "la société existe, avec ou sans comptable"
    tasks:
      formation:  {skill: formation,  label: "Votre société"}
      accounting: {skill: accounting, required: false, label: "Votre comptabilité", after: [formation]}

  - name: take-meal-order
    goal: "un repas est commandé"
    tasks:
      plats: {skill: takeMealSelection, label: "Vos plats"}
      remise:
        label: "Retrait ou livraison"
        after: [plats]
        one_of:
          retrait:   {skill: takeDeliveryOption, kind: pickup}
          livraison: {skill: takeDeliveryOption, kind: delivery}
        choose: customer
      emballage:
        skill: gift-wrap
        required: false
        when: "'gift' in $selection.kinds"

  - name: ticket
    tasks:
      geste:
        label: "Geste"
        one_of:
          remboursement: {skill: rembourser}
          avoir:         {skill: avoir}
      reponse:
        skill: repondre
        label: "Réponse"
        params: {refund_id: "$submitted[geste.pay].id"}
