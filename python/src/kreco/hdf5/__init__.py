"""A dataset in an HDF5 file, read and written some rows at a time."""

FORMAT_VERSION = 1
METADATA_TEXTS = ("program_version", "backend", "configuration")
STEP_ROWS = 1 << 20
