# One collision of thousands of tracks.
simulation:
  vertices: {heavy_ion: true, heavy_ion_tracks: 5000}
