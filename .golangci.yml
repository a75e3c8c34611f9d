version: "2"

run:
  timeout: 20m
  allow-parallel-runners: true
  build-tags: [realnode]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - gosec
    - intrange
    - lll
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - reassign
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        guest:
          # This code also compiles to WebAssembly, where every import costs size.
          files: ["**/abi/**", "**/builtin/**", "!**/host/**", "!$test"]
          list-mode: strict
          allow: [$gostd, tack.dev/tack/abi, tack.dev/tack/builtin, github.com/extism/go-pdk]
        sandbox:
          files: ["**/host/internal/plugin/sandbox/**"]
          deny:
            - {pkg: k8s.io, desc: the sandbox knows no Kubernetes}
            - {pkg: sigs.k8s.io, desc: the sandbox knows no Kubernetes}
        # The layers of host/internal. Each may import itself and the layers below it. Packages whose
        # names end in "test" are test helpers, and may import anything.
        command:
          files: ["**/host/internal/command/**", "!$test", "!**/*test/*.go"]
          deny: [
            &testing {pkg: tack.dev/tack/host/internal/testing, desc: product code imports no test rig},
            &tools {pkg: tack.dev/tack/host/internal/tools, desc: product code imports no generator},
          ]
        devkit:
          files: ["**/host/internal/devkit/**", "!$test", "!**/*test/*.go"]
          deny: [
            &command {pkg: tack.dev/tack/host/internal/command, desc: it is a higher layer},
            *testing, *tools,
          ]
        simulation:
          files: ["**/host/internal/simulation/**", "!$test", "!**/*test/*.go"]
          deny: [
            &devkit {pkg: tack.dev/tack/host/internal/devkit, desc: it is a higher layer},
            *command, *testing, *tools,
          ]
        manager:
          files: ["**/host/internal/manager/**", "!$test", "!**/*test/*.go"]
          deny: [
            &simulation {pkg: tack.dev/tack/host/internal/simulation, desc: it is a higher layer},
            *command, *devkit, *testing, *tools,
          ]
        agent:
          files: ["**/host/internal/agent/**", "!$test", "!**/*test/*.go"]
          deny: [
            &manager {pkg: tack.dev/tack/host/internal/manager, desc: it is a higher layer},
            *command, *devkit, *simulation, *testing, *tools,
          ]
        controller:
          files: ["**/host/internal/controller/**", "!$test", "!**/*test/*.go"]
          deny: [
            &agent {pkg: tack.dev/tack/host/internal/agent, desc: it is a higher layer},
            *command, *devkit, *simulation, *manager, *testing, *tools,
          ]
        kinds:
          files: ["**/host/internal/kinds/**", "!$test", "!**/*test/*.go"]
          deny: [
            &controller {pkg: tack.dev/tack/host/internal/controller, desc: it is a higher layer},
            *command, *devkit, *simulation, *manager, *agent, *testing, *tools,
          ]
        kube:
          files: ["**/host/internal/kube/**", "!$test", "!**/*test/*.go"]
          deny: [
            &kinds {pkg: tack.dev/tack/host/internal/kinds, desc: it is a higher layer},
            *command, *devkit, *simulation, *manager, *agent, *controller, *testing, *tools,
          ]
        rollout:
          files: ["**/host/internal/rollout/**", "!$test", "!**/*test/*.go"]
          deny: [
            &kube {pkg: tack.dev/tack/host/internal/kube, desc: it is a higher layer},
            &runtime {pkg: sigs.k8s.io/controller-runtime, desc: decisions need no client},
            *command, *devkit, *simulation, *manager, *agent, *controller, *kinds, *testing, *tools,
          ]
        plugin:
          files: ["**/host/internal/plugin/**", "!$test", "!**/*test/*.go"]
          deny: [
            &rollout {pkg: tack.dev/tack/host/internal/rollout, desc: it is a higher layer},
            *command, *devkit, *simulation, *manager, *agent, *controller, *kinds, *kube, *testing, *tools, *runtime,
          ]
        util:
          files: ["**/host/internal/util/**", "!$test", "!**/*test/*.go"]
          deny: [
            &plugin {pkg: tack.dev/tack/host/internal/plugin, desc: it is a higher layer},
            *command, *devkit, *simulation, *manager, *agent, *controller, *kinds, *kube, *rollout, *testing, *tools,
          ]
        public:
          files: ["**/host/api/**", "**/host/cli/**", "**/host/plugintest/**", "**/cmd/tack/**", "!$test"]
          deny: [*testing, *tools]
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      forbid:
        - {pattern: '^[tbf]\.Skip(f|Now)?$', msg: a test sets up what it needs}
    gosec:
      excludes:
        - G103 # Flags every use of unsafe, which passing memory to and from WebAssembly needs.
        - G104 # errcheck does this.
        - G115 # Kubernetes counts in int32 and WebAssembly in uint32, so conversions are everywhere.
        - G204 # Running the programs, and ...
        - G304 # ... opening the files, that a user names is what the commands are for.
        - G702 # As G204.
        - G703 # As G304.
        - G404 # Jitter and seeded simulations want math/rand.
    lll: {line-length: 120, tab-width: 4}
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: file-length-limit
          arguments: [{max: 500}]
    thelper:
      test: {begin: false}
      benchmark: {begin: false}
      tb: {begin: false}
  exclusions:
    generated: strict
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(.*\)$'
      - linters: [lll] # A marker cannot be wrapped.
        source: '^\s*// \+kubebuilder'
      - linters: [gosec, unparam]
        path: _test\.go$
      - linters: [staticcheck] # Test guests misbehave on purpose.
        path: /testdata/

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [tack.dev/tack]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
