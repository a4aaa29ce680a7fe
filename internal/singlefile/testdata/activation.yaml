station:
  guidance: {enforce: 0.85, suggest: 0.5, margin: 0.05, max_mode: enforce}
  profiles:
    agent-entreprise: {when: "'staff' in $caller.groups"}

skills:
  - {name: orderTrays, kinds: {tray: {}}}
  - {name: orderCake, kinds: {cake: {}}}

playbooks:
  - name: group-lunch
    goal: "a team has its lunch"
    activation:
      when: "'agent-entreprise' in profiles"
      intent: "feed a whole team"
      exclusive_skills: []
    tasks:
      trays: {skill: orderTrays}
  - name: birthday
    activation: {intent: "celebrate with a cake", exclusive_skills: [orderCake]}
    tasks:
      cake: {skill: orderCake}
