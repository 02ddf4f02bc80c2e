# Launch settings for AMD cards, for all apps: no team is narrower than a wavefront of 64. They have not been measured.
launch:
  hip:
    batch_events: auto
    kernels:
      minimize: {team_size: 64}  # ecal
      time: {team_size: 64}
      connect: {team_size: 256}  # clusters
      share: {team_size: 64}
      fractions: {team_size: 64}
      tile: {team_size: 512}  # pixels
      label: {team_size: 128}
      locate: {team_size: 64}
      triplets: {team_size: 64}  # candidates
      join: {team_size: 256}  # tracks
      bin: {team_size: 256}
      cluster: {team_size: 256}  # vertices
      split: {team_size: 64}
      rank: {team_size: 128}
      group: {team_size: 512}  # dedx
      average: {team_size: 64}
      fit: {team_size: 64}
