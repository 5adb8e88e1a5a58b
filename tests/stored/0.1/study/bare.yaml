instruction: Move the knife.
props:
  knife: {tags: [sharp]}
  cube: {shape: cube, at_cm: [25, 0]}
