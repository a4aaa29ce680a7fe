version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - ginkgolinter
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        deciding-packages-are-pure:
          files:
            - "**/{compiler,expression,controllers/decide,webhooks/verdict}/**"
            - "**/runtime/{engine,protocol,render,replay}/**"
            - "**/runtime/guidance/{calibration,patterns,ranker}/**"
            - "!$test"
          deny:
            - {pkg: "os$", desc: deciding code does no I/O}
            - {pkg: os/exec, desc: deciding code does no I/O}
            - {pkg: "net$", desc: deciding code does no I/O}
            - {pkg: net/http, desc: deciding code does no I/O}
            - {pkg: database, desc: deciding code does no I/O}
            - {pkg: k8s.io/client-go, desc: deciding code has no Kubernetes client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: deciding code has no Kubernetes client}
        # Imports point one way. Each layer lists the project's packages that it may import, from the bottom up.
        layer-1-leaves:
          files: ["**/api/**", "**/internal/{eventstream,exactjson,jsonshape,inflight,mcpheader,similarity,spelling,trust,version,wildcard,yamldoc}/**", "**/runtime/guidance/{calibration,embeddings,labels,ranker}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: leaf packages import only other leaves}]
          allow:
            - convoy.dev/convoy/api
            - convoy.dev/convoy/internal/exactjson
            - convoy.dev/convoy/internal/similarity
        layer-2-compiler:
          files: ["**/compiler/**", "**/expression/**", "**/diagram/**", "**/runtime/guidance/patterns/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: the compiler knows nothing of the runtime}]
          allow:
            - convoy.dev/convoy/api
            - convoy.dev/convoy/compiler
            - convoy.dev/convoy/expression
            - convoy.dev/convoy/internal/exactjson
            - convoy.dev/convoy/internal/jsonshape
            - convoy.dev/convoy/internal/similarity
            - convoy.dev/convoy/internal/spelling
            - convoy.dev/convoy/internal/wildcard
        layer-2-protocol:
          files: ["**/runtime/protocol/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: protocol only holds shared types}]
          allow:
            - convoy.dev/convoy/internal/exactjson
            - convoy.dev/convoy/internal/jsonshape
            - convoy.dev/convoy/runtime/guidance/calibration
            - convoy.dev/convoy/runtime/protocol
        layer-3-engine:
          files: ["**/runtime/engine/**", "**/runtime/render/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: the engine and render only decide}]
          allow:
            - convoy.dev/convoy/api
            - convoy.dev/convoy/compiler/inputschema
            - convoy.dev/convoy/compiler/plan
            - convoy.dev/convoy/expression
            - convoy.dev/convoy/internal/exactjson
            - convoy.dev/convoy/internal/jsonshape
            - convoy.dev/convoy/runtime/engine
            - convoy.dev/convoy/runtime/guidance/calibration
            - convoy.dev/convoy/runtime/protocol
        layer-4-replay:
          files: ["**/runtime/replay/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: a replay needs no store and no tool server}]
          allow:
            - convoy.dev/convoy/api
            - convoy.dev/convoy/compiler
            - convoy.dev/convoy/expression
            - convoy.dev/convoy/internal/exactjson
            - convoy.dev/convoy/runtime/engine
            - convoy.dev/convoy/runtime/guidance/calibration
            - convoy.dev/convoy/runtime/guidance/patterns
            - convoy.dev/convoy/runtime/protocol
            - convoy.dev/convoy/runtime/replay
        layer-4-storage-and-transport:
          files: ["**/runtime/{store,rooms,upstream,identity,widget}/**", "**/runtime/guidance/learning/**", "**/internal/httpjson/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: these packages are used by station and do not know it}]
          allow:
            - convoy.dev/convoy/api
            - convoy.dev/convoy/compiler/inputschema
            - convoy.dev/convoy/compiler/plan
            - convoy.dev/convoy/internal/eventstream
            - convoy.dev/convoy/internal/exactjson
            - convoy.dev/convoy/internal/inflight
            - convoy.dev/convoy/internal/jsonshape
            - convoy.dev/convoy/internal/mcpheader
            - convoy.dev/convoy/internal/similarity
            - convoy.dev/convoy/internal/spelling
            - convoy.dev/convoy/internal/trust
            - convoy.dev/convoy/internal/yamldoc
            - convoy.dev/convoy/runtime/engine/activation
            - convoy.dev/convoy/runtime/engine/journey
            - convoy.dev/convoy/runtime/engine/redact
            - convoy.dev/convoy/runtime/guidance
            - convoy.dev/convoy/runtime/protocol
            - convoy.dev/convoy/runtime/store
            - convoy.dev/convoy/runtime/upstream/
        layer-5-station:
          files: ["**/runtime/station/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: station reaches tool servers and the model through interfaces}]
          allow:
            - convoy.dev/convoy/api
            - convoy.dev/convoy/compiler/inputschema
            - convoy.dev/convoy/compiler/plan
            - convoy.dev/convoy/internal/exactjson
            - convoy.dev/convoy/internal/inflight
            - convoy.dev/convoy/runtime/engine
            - convoy.dev/convoy/runtime/guidance/patterns
            - convoy.dev/convoy/runtime/protocol
            - convoy.dev/convoy/runtime/render
            - convoy.dev/convoy/runtime/replay
            - convoy.dev/convoy/runtime/rooms
            - convoy.dev/convoy/runtime/store
        layer-6-interfaces:
          files: ["**/runtime/{gateway,admin,console,telemetry,scenario,server}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: the runtime does not know the operator or the commands}]
          allow:
            - convoy.dev/convoy/api
            - convoy.dev/convoy/compiler
            - convoy.dev/convoy/diagram
            - convoy.dev/convoy/expression
            - convoy.dev/convoy/internal
            - convoy.dev/convoy/runtime
        layer-6-operator:
          files: ["**/controllers/**", "**/webhooks/**", "**/internal/{bundle,stationobjects}/**", "!$test"]
          list-mode: lax
          deny: [{pkg: convoy.dev/convoy, desc: the operator shares only the compiler and the status types with a gateway}]
          allow:
            - convoy.dev/convoy/api
            - convoy.dev/convoy/compiler
            - convoy.dev/convoy/controllers/decide
            - convoy.dev/convoy/internal/bundle
            - convoy.dev/convoy/internal/stationobjects
            - convoy.dev/convoy/runtime/guidance/calibration
            - convoy.dev/convoy/runtime/protocol/status
            - convoy.dev/convoy/webhooks/verdict
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until)$', msg: deciding code is given the time}
    misspell:
      ignore-rules: [exemple, addresse, connexion, journalise, marchandise, ressource, ressources]
    revive:
      rules:
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: '^(compiler|expression|controllers/decide|webhooks/verdict|runtime/(engine|protocol|render|replay|guidance/(calibration|patterns|ranker)))/'
      - linters: [forbidigo]
        path: _test\.go

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [convoy.dev/convoy]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
