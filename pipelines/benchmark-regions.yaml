# yaml-language-server: $schema=../schemas/recipe.schema.json
#
# Leave one region out: each region of the public release is forecast by models that were trained on the other four.
out: ../results/regions
store: ../results/fs.zarr
steps:
  - ingest: {source: ../FireSentry-Benchmark-Dataset, stabilize: false}
  - benchmark: &fold {layer: release, minutes: 5, hold_out: A, out: $out/A}
  - benchmark: {<<: *fold, hold_out: B, out: $out/B}
  - benchmark: {<<: *fold, hold_out: C, out: $out/C}
  - benchmark: {<<: *fold, hold_out: D, out: $out/D}
  - benchmark: {<<: *fold, hold_out: E, out: $out/E}
  - compare_benchmarks:
      title: Leave one region out
      reports:
        A: $out/A/test.json
        B: $out/B/test.json
        C: $out/C/test.json
        D: $out/D/test.json
        E: $out/E/test.json
