# yaml-language-server: $schema=../schemas/recipe.schema.json
#
# The paper's protocol on the public release, which must be cloned into the project's folder. Its other experiments are
# the benchmark-*.yaml beside this file.
out: ../results/paper
store: ../results/fs.zarr
steps:
  # 256 pixels, as the paper has them: the camera's drift is left in.
  - ingest: {source: ../FireSentry-Benchmark-Dataset, stabilize: false}

  # Label what looks on fire, as the release's masks do. The release has no manual masks, so the report measures
  # agreement with the authors' SAM2, and not accuracy.
  - annotate: {accumulate: false}
  - qa_report: {pred: sam2, ref: release}

  # Ten frames from ten, with each region split 8:1:1 in time. The paper's truth is the release's masks.
  - train_firediff: {layer: release, minutes: 10}
  - evaluate_firediff: {}
  - predict_firediff: {}

  - export: {layer: release}
