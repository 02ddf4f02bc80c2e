# The High-Luminosity LHC.
simulation:
  vertices: {pileup: 200}
