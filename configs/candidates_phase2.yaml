# From the hits of CMS's Phase-2 pixel detector to tracks and vertices, at 200 collisions a crossing.
# candidates_phase2/ has the finder's tables, which were derived with these keys.
chain:
  apps: [candidates, tracks, vertices]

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
  tracks: {detector: phase2, pileup: 200}
