# A florist, in French.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: fleuriste}
spec:
  language: fr
  upstreams: [{name: boutique, mcp: {url: "http://boutique.invalid/mcp"}}]
  selection: {parts: [{name: carte, kinds: [imprimee, manuscrite], maxItems: 1}]}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: catalogue}
spec:
  station: fleuriste
  cognitive: {objective: catalogue}
  invoke: {tool: catalogue}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: fleurs}
spec:
  station: fleuriste
  cognitive: {objective: fleurs}
  input: {type: object}
  kinds: [{name: bouquet}, {name: plante}]
  submit: [{name: reserver, tool: reserver, keep: {ref: $response.ref}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: vase}
spec:
  station: fleuriste
  cognitive: {objective: vase}
  kinds: [{name: vase}]
  submit: [{name: emballer, tool: emballer}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: transport}
spec:
  station: fleuriste
  cognitive: {objective: transport}
  input: {type: object}
  kinds: [{name: comptoir}, {name: velo}, {name: camion}]
  submit: [{name: planifier, tool: planifier}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: carte}
spec:
  station: fleuriste
  cognitive: {objective: carte}
  kinds: [{name: imprimee}, {name: manuscrite}]
  submit: [{name: ecrire, tool: ecrire}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: digicode}
spec:
  station: fleuriste
  cognitive: {objective: digicode}
  kinds: [{name: digicode}]
  submit: [{name: noter, tool: noter}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: acompte}
spec:
  station: fleuriste
  cognitive: {objective: acompte}
  kinds: [{name: acompte}]
  submit: [{name: payer, tool: avancer, keep: {ref: $response.ref}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: comptant}
spec:
  station: fleuriste
  cognitive: {objective: comptant}
  kinds: [{name: comptant}]
  submit: [{name: payer, tool: encaisser, keep: {ref: $response.ref}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: facture}
spec:
  station: fleuriste
  cognitive: {objective: facture}
  params: [{name: paiement, default: aucun}, {name: langue, default: fr}]
  invoke: {tool: rediger, args: {langue: $params.langue}}
  kinds: [{name: facture}]
  submit: [{name: envoyer, tool: envoyer, args: {paiement: $params.paiement}, keep: {ref: $response.ref}}, {name: archiver, tool: archiver, mode: notify}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: commande}
spec:
  station: fleuriste
  tasks:
    - {name: fleurs, skill: fleurs, label: Vos fleurs}
    - name: transport
      label: Transport
      after: [fleurs]
      oneOf:
        - {name: retrait, skill: transport, kind: comptoir}
        - {name: coursier, skill: transport, kind: velo, when: "'vase' not in $selection.kinds"}
    - {name: digicode, skill: digicode, label: Digicode, when: "'velo' in $selection.kinds"}
    - {name: pret, allOf: [fleurs, digicode]}
    - name: carte
      required: false
      after: [pret]
      oneOf: [{name: imprimee, skill: carte, kind: imprimee}, {name: manuscrite, skill: carte, kind: manuscrite}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: reglement}
spec:
  station: fleuriste
  tasks:
    - {name: facture, skill: facture, label: Facture, params: {paiement: "$submitted[paiement.payer].ref"}}
    - name: paiement
      label: Paiement
      choose: rule
      oneOf:
        - {name: acompte, skill: acompte, when: "'vase' in $selection.kinds"}
        - {name: comptant, skill: comptant}
    - {name: fleurs, skill: fleurs, kind: bouquet, label: Bouquet, required: false}
