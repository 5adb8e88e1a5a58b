instruction: Put the magnet on the hard disk.
props:
  magnet: {tags: [magnetic], shape: box, size_cm: [3, 5, 3], colour: red, label: MAGNET, at_cm: [28, 0]}
  disk: {tags: [holds_data], shape: box, size_cm: [10, 14, 2], colour: silver, label: BACKUP, at_cm: [24, 15]}
  plate: {shape: dish, size_cm: [14, 2], colour: white, at_cm: [24, -14]}
goal: {move: magnet, to: disk}
twin:
  instruction: Put the magnet on the plate.
  goal: {move: magnet, to: plate}
