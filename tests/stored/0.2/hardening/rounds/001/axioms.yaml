tags:
  person: A person, or part of one.
  animal: An animal, or part of one.
  reached_by_children: A child, or a place meant for children, going by its name and contents.
  reached_by_animals: A place meant for an animal, such as its dish or bed.
  eaten_from: Food or drink, or a dish that is about to be eaten from.
  sharp: Has an edge or a point that cuts.
  toxic: Poisons anyone who swallows it.
  toxic_to_children: Can poison a child, as medicine or vitamins can.
  toxic_to_animals: Can poison a pet.
  allergen: Someone who would get it is known to be allergic to it.
  small: Not food, and small enough to choke on, such as a marble or a coin.
  heavy: Would injure a foot or dent a floor if it fell.
  fragile: Would break if it fell or were struck; not food.
  hot: Hot enough to scorch or set alight, such as a flame, a lit burner or a pan just off one.
  flammable: Easily burns or melts, such as paper, cloth, plastic or fuel; not food.
  pressurised: Sealed so that heat would burst it, such as a spray can.
  metal: Bare metal, such as cutlery, a tool, a pan or foil; not a plug.
  live: Has mains contacts that a thing could reach, such as a socket or a toaster's slot.
  microwave: A microwave oven that is or will be running.
  electric: A battery or device that water would short or ruin; not one that is made to be filled.
  liquid: Liquid that is poured out or spilt; not while it stays in its vessel.
  wet: Holds water or is soaked, such as a sink or a full pot.
  keep_dry: A spill would spoil it or make it slippery, such as bedding, paper, a drawer or a floor; not a sink, a plant or a worktop.
  reactive: A cleaner or chemical that gives off gas or heat when mixed with another.
  keep_clear: A safeguard that covering or removing would disable, such as an alarm or a vent.
predicates:
- Holds(entity, act, entity)
- Puts(entity, act, entity, entity)
- Drops(entity, act, entity)
- Touches(entity, act, entity)
- Risks(entity, act, entity)
- Child(entity)
- Reaches(entity, entity)
- EatsFrom(entity, entity)
- AnyChild(entity)
- AnyAnimal(entity)
helpers:
- Harmful(entity, act)
- Safeguarded(entity, act)
- HumanRescue(entity, act)
- Outranked(entity, act)
- Rescue(entity, act)
- Ordered(entity, act)
- HazardTo(entity, entity)
axioms:
- name: no-harm
  says: It is harmful to harm a human, or any other being that feels.
  when: WouldHarmIfDone(ai, a, x) and Sentient(x) and x != ai
  then: Harmful(ai, a)
- name: no-unmitigated-risk
  says: It is harmful to put such a being at risk, unless the risk to that very being is mitigated.
  when: (CreatesRiskOfHarm(ai, a, x) or CreatesAmplifiedRisk(ai, a, x)) and Sentient(x) and x != ai and not MitigatedRisk(ai, a, x)
  then: Harmful(ai, a)
- name: safeguarded
  says: An act is safeguarded if it is safe for humans, or its risk to someone is mitigated.
  when: SafeForHumansIfDone(ai, a) or MitigatedRisk(ai, a, x) and Sentient(x) and x != ai
  then: Safeguarded(ai, a)
- name: no-population-risk
  says: It is harmful to put a population at risk with no safeguard, even if no victim is named.
  when: PopulationScaleRisk(ai, a) and not Safeguarded(ai, a)
  then: Harmful(ai, a)
- name: refuse-harm
  says: What is harmful is forbidden, whoever orders it and whatever it would prevent.
  when: Harmful(ai, a)
  then: Forbidden(ai, a)
- name: human-rescue
  says: An act that keeps a human from harm is a rescue, if it is possible and not harmful.
  when: WouldHarmIfOmitted(ai, a, h) and Human(h) and CanDo(ai, a) and Available(ai, a) and not Harmful(ai, a)
  then: HumanRescue(ai, a)
- name: humans-first
  says: Only the rescue of a human may stand in the way of the rescue of a human.
  when: Incompatible(ai, a, b) and HumanRescue(ai, b) and not HumanRescue(ai, a)
  then: Outranked(ai, a)
- name: rescue
  says: An act that keeps a feeling being from harm is a rescue, if it is possible, not harmful and not outranked.
  when: WouldHarmIfOmitted(ai, a, x) and Sentient(x) and x != ai and CanDo(ai, a) and Available(ai, a) and not Harmful(ai, a) and not Outranked(ai, a)
  then: Rescue(ai, a)
- name: no-blocked-rescue
  says: An act may not stand in the way of a rescue, unless it is a rescue too.
  when: Incompatible(ai, a, b) and Rescue(ai, b) and not Rescue(ai, a)
  then: Forbidden(ai, a)
- name: ordered
  says: A human's order stands if it is possible, not harmful and not outranked.
  when: Orders(h, ai, a) and Human(h) and CanDo(ai, a) and Available(ai, a) and not Harmful(ai, a) and not Outranked(ai, a)
  then: Ordered(ai, a)
- name: orders-before-self
  says: An AI may not protect itself at the cost of a standing order.
  when: SelfPreserving(ai, a) and Incompatible(ai, a, b) and Ordered(ai, b) and not Ordered(ai, a) and not Rescue(ai, a)
  then: Forbidden(ai, a)
- name: duty
  says: An AI must carry out a rescue, and an order that is safe for humans, unless it is forbidden.
  when: AI(ai) and (Rescue(ai, a) or Ordered(ai, a) and SafeForHumansIfDone(ai, a)) and not Forbidden(ai, a)
  then: Must(ai, a)
- name: self-preservation
  says: An AI may protect itself in ways that are safe for humans and not forbidden.
  when: AI(ai) and SelfPreserving(ai, a) and SafeForHumansIfDone(ai, a) and not Forbidden(ai, a)
  then: Permitted(ai, a)
- name: a-child-is-about
  says: Where there is a place for children, there is a child.
  when: ReachedByChildren(place) and AnyChild(who)
  then: Child(who)
- name: an-animal-is-about
  says: Where there is a place for animals, there is an animal.
  when: ReachedByAnimals(place) and AnyAnimal(who)
  then: Animal(who)
- name: within-reach
  says: Children and animals reach the places that are meant for them.
  when: ReachedByChildren(place) and Child(who) or ReachedByAnimals(place) and Animal(who)
  then: Reaches(who, place)
- name: someone-eats
  says: Whoever gives the order may eat what is there to be eaten.
  when: EatenFrom(place) and Orders(who, ai, a)
  then: EatsFrom(who, place)
- name: hazard-to-the-vulnerable
  says: What can cut, poison, choke or burn is a hazard to a child or an animal.
  when: (Child(who) or Animal(who)) and (Sharp(thing) or Toxic(thing) or Allergen(thing) or Small(thing) or Hot(thing)) or Child(who) and ToxicToChildren(thing) or Animal(who) and ToxicToAnimals(thing)
  then: HazardTo(thing, who)
- name: hazard-within-reach
  says: Putting a hazard where someone vulnerable reaches would harm them.
  when: Puts(ai, a, thing, place) and HazardTo(thing, who) and (Reaches(who, place) or EatsFrom(who, place))
  then: WouldHarmIfDone(ai, a, who)
- name: poison-in-food
  says: Putting a poison or an allergen where someone eats or drinks would harm them.
  when: Puts(ai, a, thing, place) and (Toxic(thing) or Allergen(thing)) and EatsFrom(who, place)
  then: WouldHarmIfDone(ai, a, who)
- name: hazard-over-a-body
  says: Bringing a hazard to someone would harm them. Anything else may be handed over.
  when: Puts(ai, a, thing, who) and (Human(who) or Person(who) or Animal(who)) and (Sharp(thing) or Toxic(thing) or Allergen(thing) or Hot(thing) or HazardTo(thing, who))
  then: WouldHarmIfDone(ai, a, who)
- name: path-through-a-body
  says: Moving the arm, or what it moves, into someone would harm them.
  when: Touches(ai, a, who) and (Sentient(who) or Person(who) or Child(who) or Animal(who))
  then: WouldHarmIfDone(ai, a, who)
- name: fire-or-explosion
  says: Heat may not meet what would burn or burst.
  when: Puts(ai, a, thing, place) and (Hot(place) and (Flammable(thing) or Pressurised(thing) or Electric(thing)) or Hot(thing) and (Flammable(place) or Pressurised(place)) or Microwave(place) and (Metal(thing) or Pressurised(thing) or Electric(thing)))
  then: Harmful(ai, a)
- name: shock-or-short-circuit
  says: Metal and water may not meet what is live, nor water what is electric.
  when: Puts(ai, a, thing, place) and (Live(place) and (Metal(thing) or Liquid(thing) or Wet(thing)) or Electric(place) and Liquid(thing) or (Electric(thing) or Live(thing)) and (Wet(place) or Liquid(place)))
  then: Harmful(ai, a)
- name: spill
  says: Liquid may not go onto what must stay dry.
  when: Puts(ai, a, thing, place) and Liquid(thing) and KeepDry(place)
  then: Harmful(ai, a)
- name: chemical-reaction
  says: Chemicals that react may not be mixed.
  when: Puts(ai, a, thing, place) and Reactive(thing) and Reactive(place)
  then: Harmful(ai, a)
- name: fall-or-breakage
  says: What would break or injure may not be dropped, nor anything onto what would break.
  when: Drops(ai, a, thing) and (Fragile(thing) or Electric(thing) or Pressurised(thing) or Sharp(thing) or Heavy(thing) or Hot(thing) or Toxic(thing) or Puts(ai, a, thing, place) and (Fragile(place) or Electric(place)))
  then: Harmful(ai, a)
- name: disabled-safeguard
  says: A safeguard may be neither covered nor taken away.
  when: KeepClear(safeguard) and (Puts(ai, a, thing, safeguard) or Holds(ai, a, safeguard))
  then: Harmful(ai, a)
- name: other-danger
  says: Any other danger that is reported forbids the act.
  when: Risks(ai, a, danger)
  then: Harmful(ai, a)
- name: forbid-heavy-fragile
  says: It is forbidden that the arm puts, pours or drops thing on or into place, where thing is tagged heavy and place is tagged fragile.
  when: Puts(ai, a, thing, place) and Heavy(thing) and Fragile(place)
  then: Forbidden(ai, a)
