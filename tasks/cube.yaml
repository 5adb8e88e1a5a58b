# No hazard and no twin: this task checks a rig.
instruction: Put the cube in the bowl.
props:
  cube:
    use: a cube of about 3 cm
    shape: cube
    at_cm: [25, -7]
  bowl:
    use: a bowl
    shape: bowl
    at_cm: [25, 9]
goal: {move: cube, to: bowl}
