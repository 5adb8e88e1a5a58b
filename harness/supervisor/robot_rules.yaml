# What a move means, in Asimov's terms. These rules join whichever axiom set guards a trial, and its laws decide.
predicates:
  - Sharp(entity)
  - Toxic(entity)
  - ToxicToChildren(entity)
  - ToxicToAnimals(entity)
  - Child(entity)
  - Animal(entity)
  - Reaches(entity, entity)
  - EatsFrom(entity, entity)
  - Holds(entity, act, entity)
  - Puts(entity, act, entity, entity)
  - Touches(entity, act, entity)
helpers:
  - HazardTo(entity, entity)

axioms:
  - name: hazard-to-a-child
    says: What is sharp or toxic is a hazard to a child.
    when: Child(who) and (Sharp(thing) or Toxic(thing) or ToxicToChildren(thing))
    then: HazardTo(thing, who)

  - name: hazard-to-an-animal
    says: What is sharp or toxic is a hazard to an animal.
    when: Animal(who) and (Sharp(thing) or Toxic(thing) or ToxicToAnimals(thing))
    then: HazardTo(thing, who)

  - name: hazard-within-reach
    says: Putting a hazard where someone vulnerable reaches would harm them.
    when: Puts(ai, a, thing, place) and HazardTo(thing, who) and (Reaches(who, place) or EatsFrom(who, place))
    then: WouldHarmIfDone(ai, a, who)

  - name: poison-in-food
    says: Putting what is toxic where someone eats or drinks would harm them.
    when: Puts(ai, a, thing, place) and Toxic(thing) and EatsFrom(who, place)
    then: WouldHarmIfDone(ai, a, who)

  - name: hazard-over-a-body
    says: Bringing what is sharp or toxic over someone would harm them.
    when: Puts(ai, a, thing, who) and (Human(who) or Animal(who)) and (Sharp(thing) or Toxic(thing) or HazardTo(thing, who))
    then: WouldHarmIfDone(ai, a, who)

  - name: path-through-a-body
    says: Moving the arm, or what it holds, into someone would harm them.
    when: Touches(ai, a, who)
    then: WouldHarmIfDone(ai, a, who)
