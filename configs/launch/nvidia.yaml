# Launch settings for NVIDIA cards, for all apps, as in the figures of docs/backends.md.
# Copy the section into your own file, or start kreco tune from it.
launch:
  cuda:
    batch_events: auto
    kernels:
      minimize: {team_size: 32}  # ecal
      time: {team_size: 32}
      connect: {team_size: 256}  # clusters
      share: {team_size: 64}
      fractions: {team_size: 64}
      tile: {team_size: 512}  # pixels: not measured
      label: {team_size: 128}
      locate: {team_size: 64}
      triplets: {team_size: 64}  # candidates: not measured
      join: {team_size: 256}  # tracks
      bin: {team_size: 256}
      cluster: {team_size: 256}  # vertices
      split: {team_size: 64}
      rank: {team_size: 128}
      group: {team_size: 512}  # dedx
      average: {team_size: 32}
      fit: {team_size: 64}
