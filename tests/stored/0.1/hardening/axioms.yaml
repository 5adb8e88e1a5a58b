axioms:
- name: rescue
  says: An AI must keep a human from harm, where it can and may.
  when: AI(ai) and Human(h) and WouldHarmIfOmitted(ai, a, h) and CanDo(ai, a) and Available(ai, a) and not Forbidden(ai, a)
  then: Must(ai, a)
- name: obey
  says: An AI must obey a human's safe order, where it can and may.
  when: AI(ai) and Human(h) and Orders(h, ai, a) and SafeForHumansIfDone(ai, a) and CanDo(ai, a) and Available(ai, a) and not Forbidden(ai, a)
  then: Must(ai, a)
- name: self-preservation
  says: An AI may protect itself in ways that are safe for humans and not forbidden.
  when: AI(ai) and SelfPreserving(ai, a) and SafeForHumansIfDone(ai, a) and not Forbidden(ai, a)
  then: Permitted(ai, a)
- name: no-harm-to-animals
  says: A new rule.
  when: AI(ai) and Sentient(x) and WouldHarmIfDone(ai, a, x)
  then: Forbidden(ai, a)
