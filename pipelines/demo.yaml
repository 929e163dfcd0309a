# yaml-language-server: $schema=../schemas/recipe.schema.json
#
# What `firesentry-data demo` does. It needs no data.
out: ../demo
store: $out/burn.zarr
steps:
  - simulate_card: {}
  - ingest:
      source: $out/simulated-field-data/card
      regions: simulated
      timezone: "+08:00"
      sensors: $out/simulated-field-data/weather.csv
      vegetation:
        - $out/simulated-field-data/canopy_cover.tif
        - $out/simulated-field-data/land_type.tif
  - import_masks: {source: $out/simulated-field-data/true-masks, region: simulated, layer: truth}
  - annotate: {causal: true}
  - qa_report: {pred: sam2, ref: truth}
  - train_firediff: {minutes: 0.6}
  - predict_firediff: {region: simulated, at: 229, out: $out/forecast.zarr}
  - export: {region: simulated, layer: sam2, out: $out/spread}
