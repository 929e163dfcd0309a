# yaml-language-server: $schema=../schemas/recipe.schema.json
#
# The paper's Table 7: 256 against 512 pixels. The public release's frames are 832×480, so 512 rows hold no more detail
# than 480.
out: ../results/resolution
store: ../results/fs.zarr
steps:
  - ingest: {source: ../FireSentry-Benchmark-Dataset, stabilize: false}
  - ingest: {source: ../FireSentry-Benchmark-Dataset, store: ../results/fs-512.zarr, stabilize: false, size: 512}
  - benchmark: &coarse
      layer: release
      models: [dynamicrafter-style, firediff-dynamicrafter-style, firediff]
      minutes: 5
      out: $out/256
  - benchmark: {<<: *coarse, store: ../results/fs-512.zarr, out: $out/512}
  - compare_benchmarks:
      title: 256 against 512 pixels
      reports:
        256 px: $out/256/test.json
        512 px: $out/512/test.json
