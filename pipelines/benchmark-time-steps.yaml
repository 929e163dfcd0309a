# yaml-language-server: $schema=../schemas/recipe.schema.json
#
# The paper's Figure 6: trained once at the finest step, which is 5 s in the public release, and scored at 30 and 60 s
# too. The test parts are too short for those, so region A is held out. Its recording breaks every 17 minutes, which is
# too soon for 10 leads of 60 s, so every run forecasts 5.
out: ../results/time-steps
store: ../results/fs.zarr
steps:
  - ingest: {source: ../FireSentry-Benchmark-Dataset, stabilize: false}
  - benchmark: &finest {layer: release, hold_out: A, minutes: 5, leads: 5}
  - benchmark: {<<: *finest, test_step: 30}
  - benchmark: {<<: *finest, test_step: 60}
  - compare_benchmarks:
      title: Trained at 5 s, and scored at longer steps
      reports:
        5 s: $out/benchmark/test.json
        30 s: $out/benchmark/test-30s.json
        60 s: $out/benchmark/test-60s.json
