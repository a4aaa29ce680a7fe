apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: thinking
spec:
  upstreams:
    - name: thinking
      mcp:
        url: http://thinking-bridge:8000/mcp
  rooms:
    # Each room holds a process in the bridge until it expires.
    idleTimeout: 15m
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: think
spec:
  station: thinking
  cognitive:
    objective: note one step of a line of thought
  invoke: {tool: sequentialthinking}
