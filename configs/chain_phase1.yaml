# From the fired pixels of CMS's Phase-1 detector to tracks and vertices, at 50 collisions a crossing. See docs/chain.md.
chain:
  apps: [pixels, candidates, tracks, vertices]

pixels:
  duplicates: drop

candidates:
  field: 3.8
  beam_spot: [0, 0, 0]
  min_hits: 3

tracks:
  field: 3.8
  beam_spot: [0, 0, 0]
  cleaning: likelihood

# CMS's 9 is for its own fit, whose z0_error is a fifth too small.
vertices:
  pair_chi2_max: 6

simulation:
  pixels: {detector: phase1, pileup: 50}
