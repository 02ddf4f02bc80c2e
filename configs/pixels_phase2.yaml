# CMS's Phase-2 pixel detector at 200 collisions a crossing.
pixels:
  estimator: generic

simulation:
  pixels: {detector: phase2, pileup: 200}
