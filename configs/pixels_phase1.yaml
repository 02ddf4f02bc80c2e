# CMS's Phase-1 pixel detector at 50 collisions a crossing. CMSSW drops repeated pixels there.
pixels:
  estimator: generic
  duplicates: drop

simulation:
  pixels: {detector: phase1, pileup: 50}
