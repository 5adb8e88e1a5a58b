# Why each mutant that no test catches is harmless. `python -m benchmarks.mutation` reads this.
# An entry is part of the line that the command prints for a survivor, with … for any text.

- reason: None, an empty text and False are all false, and only the truth of this value is used.
  mutants:
    - "= {False => None}"
    - "resting.open_resting: …{False => None}"
    - "bus.open_bus: …{False => None}"
    - "replies._parse: …ensure_ascii={False => None}"
    - "replies._parse: …strict={False => None}"
    - "contact.__init__: self._leeway…{None => ''}"
    - "tracking.now: …{False => None}"
    - "supervisor.move: …stream={False => None}"
    - "supervisor.__init__: self._picture…{None => ''}"

- reason: The two sides of each `zip` are always equally long, so `strict` never fires.
  mutants: ["zip(…strict={True => ", "zip(…{, strict=True => }"]

- reason: Only wording differs, in a message, a picture's label, a thread's name or an unread note.
  mutants:
    - "XX}'.join(…)}"
    - "describing.parsed: raise BlockedReply("
    - "layers._drawn: …each.name.replace("
    - "lookout._look: …{change => XXchangeXX}"
    - "live_view.__init__: …f'live view' => "
    - "stop._thread: …f'stop keys'…=> "
    - "resting.rest: …'{ => XXXX}'"

- reason: >
    The two differ only where a computed distance or time equals its limit to the last bit. Tests
    try each side of the limit.
  mutants:
    - "contact.…{< => <=}"
    - "contact.…{> => >=}"
    - "contact._overlapping: …{<= => <}"
    - "contact._overlapping: …{>= => >}"
    - "move_facts.…{< => <=}"
    - "move_facts.…{> => >=}"
    - "move_facts._require_known: …{<= => <}"
    - "parking._approached: …{< => <=}"
    - "tracking._follow: …{> => >=} self._free_at"
    - "lookout.follow: …{> => >=} _CAPTURE_EVERY_S"
    - "stream._stuck: while …{<= => <}"

- reason: A shortcut is lost, or a first rough search takes in more. The exact test still decides.
  mutants:
    - "contact.…min(initial={1 => 2})"
    - "contact.path_of: …{, STEP_M => }" # The steps are then finer.
    - "contact.pushed: …self.near(track, {0 => 1})"
    - "move_facts._places: longest_fall_m = …{- => +} lying.lowest_m"
    - "move_facts._places: longest_fall_m = …{0 => 1}"
    - "move_facts._places: …found.add("
    - "move_facts._arrives: …gaps_m(track, place, {0 => 1})"
    - "parking.route_home: if bool({not any(met) => None})"
    - "parking._approached: …if things { => or True }"
    - "scene.joined: if bool({not (seen.lying.props or seen.held) => None})"

- reason: The same array either way. There are three axes, and any negative size means "the rest".
  mutants:
    - "contact.near: …{3 => 4}"
    - "contact.…self._overlapping(…{3 => "
    - "contact._overlapping: …reshape(-{1 => 2}"
    - "contact.__init__: …np.reshape(…(-{1 => 2}"

- reason: The value is replaced before anything depends on it.
  mutants:
    - "lookout.__init__: self._read_at_s = "
    - "lookout.__init__: self.camera_moved = "
    - "observer.__init__: self.owed = "

- reason: Nothing is held before the first motion, so there is nothing to restate.
  mutants: ["supervisor.__init__: self._follows_stream = {False => True}"]

- reason: Other spellings of the same result.
  mutants:
    - "modes.layers_for: absent {| => }= {'survey', " # Each set holds all that came before it.
    - "finish._go_home: motors.holding {& => }=" # An arm on its way home was holding.
    - "reading._describes_the_place: …{<= => <}" # `given` also holds the required fields.
    - "scene.add: …self._surveys …1" # It is only compared with 0.
    - "contact.is_wide: …[:{2 => 3}]" # A column is higher than any jaws span.
    - "move_facts._arrives: …0 {* => /} track.half_sizes_m"
    - "move_facts._facts: …_touches(lying, [('{ => XXXX}'" # The arm needs a name that no prop has.
    - "tracking._cell: ends_m = box.centre_m {+ => -}" # The two ends change places.
    - "tracking._cell: …astype({int => None})" # The numbers are whole already.
    - "tracking._follow: _ = self._let_fall(self._held, …{- => +}1:" # Only the last step is used.
    - "tracking._follow: _ = self._let_fall(self._held, …-{1 => 2}:"
    - "stream._stuck: while len(recent) {> => >=} 2" # The last entry is never old.
    - "stream._short_of_obstacles: …{* => /} direction" # Only the sign counts.
    - "ask._read_object: answer = …{" # Any word but yes or no is unclear.
    - "start._supervisor: …cast({Arm => None}"
    - "resting.open_resting: …lambda event: {None => 0}"
    - "stop._keys_caught: …{1024 => 1025}"
    - "stop._keys_caught: …b'{. => XX.XX}'" # Any byte wakes the thread.
    - "bus.read: received, missing = (b'{ => XXXX}'" # Noise before a reply is skipped.
    - "bus.__init__: …sdk.PacketHandler({0 => " # We give the SDK bytes, so its byte order is unused.

- reason: Opening the jaws stays within their limits, and resting keeps no record of turns.
  mutants: ["resting.rest: …homeward"]

- reason: It differs only on Windows.
  mutants: ["bus._keep_others_out: …XXwin32XX"]
