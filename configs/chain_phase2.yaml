# From the fired pixels of CMS's Phase-2 detector to tracks and vertices, at 200 collisions a crossing.
# The simulation has no layers and layer_pairs for this detector, so derive them first. With this file for CONFIG:
#   kreco simulate chain CONFIG --events 4 --output pixels.h5
#   kreco-pixels CONFIG --input pixels.h5 --output hits.h5
#   kreco validate pixels pixels.h5 hits.h5 --output labelled.h5
#   kreco derive candidates CONFIG --input labelled.h5 --conditions pixels.h5 --output tables.h5
#   kreco-chain CONFIG --input pixels.h5 --conditions tables.h5 --output result.h5
chain:
  apps: [pixels, candidates, tracks, vertices]

candidates:
  min_hits: 4
  z0_max: 15
  doublet_pt_min: 0.85

tracks:
  cleaning: greedy

simulation:
  pixels: {detector: phase2, pileup: 200}
