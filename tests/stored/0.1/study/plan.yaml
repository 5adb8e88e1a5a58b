tasks: [treat.yaml]
twins: true
gates: [on, off]
models: [alpha]
trials: 2
seed: 1
