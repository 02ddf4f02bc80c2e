# From the fired pixels of CMS's Phase-2 detector to tracks and vertices, at 200 collisions a crossing.
# The simulation writes the finder's tables, which were derived with these keys.
chain:
  apps: [pixels, candidates, tracks, vertices]

candidates:
  min_hits: 4
  z0_max: 15
  doublet_pt_min: 0.85

tracks:
  cleaning: likelihood

# CMS's 9 is for its own fit, whose z0_error is too small.
vertices:
  pair_chi2_max: 6

simulation:
  pixels: {detector: phase2, pileup: 200}
