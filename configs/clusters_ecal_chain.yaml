# ECAL showers from ADC samples to clusters. One file serves the simulation, kreco-chain and each app by itself.
chain:
  apps: [ecal, clusters]

ecal:
  time_method: ratio

clusters:
  preset: ecal

simulation:
  clusters: {pileup: 60, jets: 6, digis: true}
