# A flat module at a test beam, as in docs/own_calorimeter.md.
ecal:
  sample_period: 4  # ns
  peak_sample: 12
  bunch_samples: 0  # no pile-up
  polarity: -1
  adc_limits: [0, 16383]
  saturated_amplitude: 15000
  barrel: {adc_to_gev: 0.005}  # region 0, which is the default

clusters:
  preset: ecal
  shower_sigma: 1.5  # cm
  barrel: {threshold: 0.05, seed_threshold: 1}  # GeV
