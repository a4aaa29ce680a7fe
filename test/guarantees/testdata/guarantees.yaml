# One scenario for each thing that a playbook guarantees.

# When a task is done
- name: a task is done by any kind of its skill
  steps:
    - &commande {call: start_playbook, args: {playbook: commande}}
    - {call: fleurs, args: {kind: plante}, expect: {steps: {fleurs: done, transport: open, carte: open}}}
- name: a task that names a kind is done only by that kind
  steps:
    - &plante {call: fleurs, args: {kind: plante}}
    - &reglement {call: start_playbook, args: {playbook: reglement}}
    - {call: get_selection, expect: {steps: {facture: waiting, paiement: open, fleurs: open}}}
    - {call: fleurs, args: {kind: bouquet}, expect: {steps: {facture: waiting, paiement: open, fleurs: done}}}
- name: progress is computed from the selection, so the person can leave and come back
  steps:
    - *commande
    - *plante
    - {wait: 20h, expect: {steps: {fleurs: done, transport: open, carte: open}}}
    - {remove: plante, expect: {steps: {fleurs: open, transport: waiting, carte: waiting}}}
- name: a skipped task counts as done for those that wait for it
  steps:
    - *commande
    - *plante
    - {call: carte, args: {kind: imprimee}, expect: {steps: {fleurs: done, transport: open, carte: done}}}
- name: a join is done when all the tasks that it names are done
  steps:
    - *commande
    - *plante
    - {call: transport, args: {kind: velo}, expect: {steps: {fleurs: done, transport: done, digicode: open, carte: waiting}}}
    - {call: digicode, expect: {steps: {fleurs: done, transport: done, digicode: done, carte: open}}}
- name: a choice that holds two methods is not done
  steps:
    - &comptoir {call: transport, args: {kind: comptoir}}
    - &velo {call: transport, args: {kind: velo}}
    - *commande
    - {call: fleurs, args: {kind: plante}, expect: {steps: {fleurs: done, transport: open, digicode: open, carte: waiting}}}
- name: a choice that holds a ruled-out method is not done
  steps:
    - *reglement
    - {call: comptant, expect: {steps: {facture: open, paiement: done, fleurs: open}}}
    - {call: vase, expect: {steps: {facture: waiting, paiement: open, fleurs: open}}}

# When a line is refused
- name: a line is refused until the tasks in its after list are done
  steps:
    - *commande
    - {<<: *comptoir, expect: {refusal: TaskWaiting, message: "Transport : il faut d'abord terminer Vos fleurs", lines: [], sent: []}}
- name: a line is refused if its task does not apply
  steps:
    - *commande
    - {call: digicode, expect: {refusal: TaskSkipped, message: "Digicode ne s'applique pas à cette sélection", lines: []}}
- name: a line is refused if its task does not take its kind
  steps:
    - *reglement
    - {<<: *plante, expect: {refusal: KindNotTaken, message: Bouquet ne prend pas ce choix, lines: []}}
- name: a line is refused if its method does not apply
  steps:
    - *commande
    - *plante
    - {call: vase}
    - {<<: *velo, expect: {refusal: MethodUnavailable, message: "coursier n'est pas possible pour Transport avec cette sélection"}}
- name: a line is refused if the rule picks another method
  steps:
    - *reglement
    - {call: acompte, expect: {refusal: MethodRuledOut, message: Paiement se fait par comptant avec cette sélection, lines: []}}
- name: a line is refused if another method is in the selection
  steps:
    - *commande
    - *plante
    - *comptoir
    - <<: *velo
      expect: {refusal: MethodTaken, message: "Transport : retrait est déjà dans votre sélection — retirez cette ligne pour prendre coursier"}
- name: a line that replaces the other method in its part is accepted
  steps:
    - *commande
    - *plante
    - {call: carte, args: {kind: imprimee}}
    - {call: carte, args: {kind: manuscrite}, expect: {lines: [plante, manuscrite]}}
- name: what the journey has submitted counts as chosen
  steps:
    - *commande
    - *plante
    - *velo
    - {call: digicode}
    - {submit: true, fail: [noter], expect: {lines: [digicode], blockers: []}}
    - {call: digicode, expect: {steps: {fleurs: done, transport: done, digicode: done, carte: open}}}
- name: a task also waits for the tasks that its params read
  steps:
    - *reglement
    - {call: facture, expect: {refusal: TaskWaiting, message: "Facture : il faut d'abord terminer Paiement", sent: []}}
- name: with no after and no params, tasks are done in any order
  steps:
    - *reglement
    - {call: fleurs, args: {kind: bouquet}}
    - {call: comptant}
    - {remove: bouquet}
    - {call: fleurs, args: {kind: bouquet}, expect: {lines: [comptant, bouquet]}}

# When the submit is blocked
- name: the submit is blocked while a required task is not done
  steps:
    - *commande
    - *plante
    - submit: true
      expect: {refusal: RequiredTaskMissing, message: "Transport : étape requise de cette commande — ajoutez d'abord comptoir ou velo", sent: []}
- name: the submit is blocked by a line whose task no longer applies
  steps:
    - *commande
    - *plante
    - *velo
    - {call: digicode}
    - {remove: velo}
    - *comptoir
    - {submit: true, expect: {refusal: TaskSkipped, message: "Digicode ne s'applique pas à cette sélection", sent: []}}
- name: the submit is blocked by a line of a kind that its task does not take
  steps:
    - {call: transport, args: {kind: camion}}
    - *commande
    - *plante
    - *comptoir
    - {submit: true, expect: {refusal: KindNotTaken, message: Transport ne prend pas ce choix, sent: []}}
- name: the submit is blocked by a method that the rule has ruled out
  steps:
    - *reglement
    - {call: comptant}
    - {call: facture}
    - {call: vase}
    - {submit: true, expect: {refusal: MethodRuledOut, message: Paiement se fait par acompte avec cette sélection, sent: []}}
- name: the submit is blocked by a method whose when is no longer true
  steps:
    - *commande
    - *plante
    - *velo
    - {call: digicode}
    - {call: vase}
    - {submit: true, expect: {refusal: MethodUnavailable, message: "coursier n'est pas possible pour Transport avec cette sélection", sent: []}}
- name: the submit is blocked by two methods of one choice
  steps:
    - *comptoir
    - *velo
    - *commande
    - *plante
    - {call: digicode}
    - {submit: true, expect: {refusal: TwoMethods, message: "Transport : gardez un seul choix parmi retrait, coursier", sent: []}}
- name: the agent is shown the blockers, and is not told to submit
  steps:
    - *reglement
    - {call: comptant}
    - {call: facture}
    - {call: vase, expect: {blockers: [MethodRuledOut, TaskWaiting], hidden: [submit_selection]}}
    - {remove: vase, expect: {blockers: []}}
- name: a method that a partial submit sent stays chosen, and the rest can be retried
  tools: {encaisser: {ref: p-3}}
  steps:
    - *reglement
    - {call: comptant}
    - {call: facture}
    - {submit: true, fail: [envoyer], expect: {lines: [facture]}}
    - {call: vase, expect: {steps: {facture: done, paiement: done, fleurs: open}, blockers: []}}
    - {call: acompte, expect: {refusal: MethodTaken}}
    - {submit: true, expect: {playbook: null, sent: [{tool: envoyer, args: {paiement: p-3}}, {tool: archiver}, {tool: emballer}]}}
