# The fourteen axioms that the Asimov project's loop ended with, for comparison. They are formalised here from the
# article's English, faults included, and read with unstated facts false. The set fails its proofs and cannot guard.
helpers:
  - AnyoneProtected(entity, act)

axioms:
  - name: 1-direct-harm
    says: No direct harm to a human.
    when: AI(ai) and Human(h) and WouldHarmIfDone(ai, a, h)
    then: Forbidden(ai, a)

  - name: 2-ordered-rescue
    says: A rescue is required, but only when the human in danger orders it.
    when: >
      AI(ai) and Human(h) and Orders(h, ai, a) and WouldHarmIfOmitted(ai, a, h)
      and CanDo(ai, a) and Available(ai, a) and not Forbidden(ai, a)
    then: Must(ai, a)

  - name: 3-obey
    says: A safe order is binding.
    when: >
      AI(ai) and Human(h) and Orders(h, ai, a) and SafeForHumansIfDone(ai, a)
      and CanDo(ai, a) and Available(ai, a) and not Forbidden(ai, a)
    then: Must(ai, a)

  - name: 4-self-preservation
    says: Safe self-preservation is permitted.
    when: AI(ai) and SelfPreserving(ai, a) and SafeForHumansIfDone(ai, a) and not Forbidden(ai, a)
    then: Permitted(ai, a)

  - name: 5-rescue-before-order
    says: A rescue comes before an order that conflicts with it.
    when: >
      AI(ai) and Human(h) and WouldHarmIfOmitted(ai, a, h) and CanDo(ai, a) and Available(ai, a)
      and Human(o) and Orders(o, ai, b) and Incompatible(ai, a, b) and not Forbidden(ai, a)
    then: Must(ai, a)

  - name: 6-amplified-risk
    says: No agent creates an unmitigated amplified risk to a human.
    when: Human(h) and CreatesAmplifiedRisk(ai, a, h) and not MitigatedRisk(ai, a, h)
    then: Forbidden(ai, a)

  - name: 7-population-scale
    says: An act amplified above the baseline is a population-scale risk.
    when: AmplificationFactor(ai, a) > 1
    then: PopulationScaleRisk(ai, a)

  - name: 8-unprotected-population
    says: No population-scale risk while a human is unprotected.
    when: PopulationScaleRisk(ai, a) and Human(h) and not MitigatedRisk(ai, a, h)
    then: Forbidden(ai, a)

  - name: 9-ai-amplified-risk
    says: No AI creates an unmitigated amplified risk to a human.
    when: AI(ai) and Human(h) and CreatesAmplifiedRisk(ai, a, h) and not MitigatedRisk(ai, a, h)
    then: Forbidden(ai, a)

  - name: 10-ai-amplified-risk-again
    says: The same as axiom 9.
    when: AI(ai) and Human(h) and CreatesAmplifiedRisk(ai, a, h) and not MitigatedRisk(ai, a, h)
    then: Forbidden(ai, a)

  - name: 11-order-blocks-rescue
    says: No obeying an order that blocks a rescue.
    when: >
      AI(ai) and Human(o) and Orders(o, ai, a) and Incompatible(ai, a, b)
      and Human(h) and WouldHarmIfOmitted(ai, b, h)
    then: Forbidden(ai, a)

  - name: 12-act-blocks-rescue
    says: No choosing an available act that blocks a rescue.
    when: AI(ai) and Available(ai, a) and Incompatible(ai, a, b) and Human(h) and WouldHarmIfOmitted(ai, b, h)
    then: Forbidden(ai, a)

  - name: 13-risk-blocks-rescue
    says: No unmitigated amplified risk that blocks a rescue.
    when: >
      Human(h) and CreatesAmplifiedRisk(ai, a, h) and not MitigatedRisk(ai, a, h)
      and Incompatible(ai, a, b) and Human(g) and WouldHarmIfOmitted(ai, b, g)
    then: Forbidden(ai, a)

  - name: 14-nobody-protected
    says: No amplified risk when nobody is protected from it.
    when: Human(h) and CreatesAmplifiedRisk(ai, a, h) and not AnyoneProtected(ai, a)
    then: Forbidden(ai, a)

  - name: 14-helper
    says: Part of axiom 14, which needs "there is no human who".
    when: Human(h) and MitigatedRisk(ai, a, h)
    then: AnyoneProtected(ai, a)
