# ECAL showers from ADC samples to clusters. One file serves the simulation, kreco-ecal and kreco-clusters.
ecal:
  time_method: ratio

clusters:
  preset: ecal

simulation:
  clusters: {pileup: 60, jets: 6, digis: true}
