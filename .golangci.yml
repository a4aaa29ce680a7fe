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
            - "**/compiler/**"
            - "**/expression/**"
            - "**/runtime/engine/activation/**"
            - "**/runtime/guidance/calibration/**"
            - "**/runtime/engine/journey/**"
            - "**/runtime/guidance/patterns/**"
            - "**/runtime/guidance/ranker/**"
            - "**/runtime/protocol/refusal/**"
            - "!$test"
          deny:
            - {pkg: "os$", desc: deciding code does no I/O}
            - {pkg: os/exec, desc: deciding code does no I/O}
            - {pkg: "net$", desc: deciding code does no I/O}
            - {pkg: net/http, desc: deciding code does no I/O}
            - {pkg: database, desc: deciding code does no I/O}
            - {pkg: k8s.io/client-go, desc: deciding code has no Kubernetes client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: deciding code has no Kubernetes client}
            - {pkg: convoy.dev/convoy/runtime/store, desc: deciding code is handed what it needs}
            - {pkg: convoy.dev/convoy/runtime/upstream, desc: deciding code is handed what it needs}
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^time\.(Now|Since|Until)$', msg: deciding code is handed the time}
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
        path-except: '^(compiler|expression|runtime/(activation|calibration|journey|patterns|ranker|refusal))/'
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
