# yaml-language-server: $schema=../schemas/recipe.schema.json
#
# Your own burn. Copy this file to the folder that holds your cards, change the paths, and run:
#
#   firesentry-data run template.yaml --dry-run    # checks it, and shows the plan
#   firesentry-data run template.yaml              # again after any change: it redoes only what that affects
#
# A step's keys are its command's options, with _ for -. Paths are relative to this file. Remove a # to use a line.
out: results  # also holds the store, as store.zarr

steps:
  # One ingest for each card. Cards whose regions have different names are read side by side.
  - ingest: &card
      source: cards/north  # a copy of the card, a video, or a folder of stills
      regions: north  # further hover positions become north-2, north-3...
      timezone: Europe/Lisbon  # of the camera's clock, and of logs that state none
      # sensors: [weather.csv]
      # vegetation: [canopy_cover.tif]
      # gcps: north-points.csv  # surveyed points, where telemetry is absent or too coarse
  - ingest:
      <<: *card  # as above, but for:
      source: cards/south
      regions: south

  # Every region is labelled. Correct the masks with `firesentry-data view results/store.zarr`; a rerun keeps your work.
  - annotate:
      method: sam2  # threshold needs no model, and is far quicker
      causal: true  # no mask uses a later frame, so the forecaster can start from these

  # With masks that someone has drawn, score the labels. A region that misses the threshold is left out from here on.
  # - import_masks: {source: drawn/$region, layer: drawn}
  # - qa_report: {pred: sam2, ref: drawn, min_iou: 0.8, each_region: true}

  # Arrival times, rates of spread, perimeters and a map, in results/spread/north and so on.
  - export: {}

  # A model in results/model, its scores in results/evaluation, and each region's next ten frames in results/forecasts.
  - train_firediff:
      minutes: 10
      # hold_out: south  # to learn how it does on a burn that it has not seen
  - evaluate_firediff: {}
  - predict_firediff: {}
