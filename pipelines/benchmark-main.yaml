# yaml-language-server: $schema=../schemas/recipe.schema.json
#
# The paper's Tables 2 and 5: every model on the public release, which must be cloned into the project's folder.
out: ../results/main
store: ../results/fs.zarr
steps:
  - ingest: {source: ../FireSentry-Benchmark-Dataset, stabilize: false}
  - benchmark: {layer: release, minutes: 5}
