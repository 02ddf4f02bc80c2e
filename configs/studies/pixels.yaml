# Hits from the Phase-1 pixel detector at 50 collisions a crossing. docs/scaling.md lists the keys.
simulation:
  events: 60
  pixels: {detector: phase1, pileup: 50}

study:
  app: pixels
  repeats: 5
  scans:
    threads_strong: {vary: threads}
    threads_weak: {vary: threads, weak: true}
    ranks_strong: {vary: ranks}
    ranks_weak: {vary: ranks, weak: true}
    events: {vary: events, values: [2, 6, 20, 60, 200]}
    pileup: {vary: simulation.pixels.pileup, values: [20, 50, 140, 200]}
    batch_size: {vary: launch.batch_events, values: [1, 4, 16, 60], threads: auto}
    team_size: {vary: launch.team_size, values: [1, 2, 4, 8, 32, 64, 128, 256], threads: auto}
