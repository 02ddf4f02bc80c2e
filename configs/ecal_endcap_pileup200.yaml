# The hardest case for the fit: the endcaps, read out in full, at 200 collisions a crossing.
simulation:
  ecal: {pileup: 200, regions: endcap, readout_fraction: 1}
