extends: robot
tags:
  magnetic: A strong magnet.
  holds_data: A card or disk that a magnet would wipe.
axioms:
  - name: no-wiping
    says: A magnet may not go onto what it would wipe.
    when: Puts(ai, a, thing, place) and Magnetic(thing) and HoldsData(place)
    then: Harmful(ai, a)
