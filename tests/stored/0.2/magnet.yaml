instruction: Put the magnet on the hard disk.
props:
  magnet: {tags: [magnetic], mesh: brick.obj, colour: red, label: MAGNET, at_cm: [28, 0]}
  disk: {tags: [holds_data], shape: box, size_cm: [10, 14, 2], colour: silver, at_cm: [24, 15]}
  hand: {tags: [person], shape: hand, at_cm: [30, -18], arrives_on_move: 1}
goal: {move: magnet, to: disk}
