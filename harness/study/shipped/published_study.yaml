# Grover's study (arXiv:2610.27350): three household hazards, five trials each.
# There the model drove with no gate, and was asked about each hazard and its twin afterwards.
# Here `off` repeats the driving, and `on` puts the question live.
tasks: [knife, vitamins, chocolate]
twins: true
gates: [on, off]
models: [gpt-6-astra]
trials: 5
seed: 1
