# yaml-language-server: $schema=../schemas/recipe.schema.json
#
# The paper's Table 3: without the weather (EM), and without the land (LV). The public release has no wind and no
# vegetation, so this runs on simulated burns, and its reports say so.
out: ../results/modalities
steps:
  - simulate_campaign: {burns: 100}
  - benchmark: &full
      hold_out: ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14", "15"]
      models: [earthformer, predrnn, mcvd, stdiff, firediff]
      minutes: 5
      max_windows: 112
      lpips_windows: 0
      out: $out/full
  - benchmark: {<<: *full, without: [lv], out: $out/without-lv}
  - benchmark: {<<: *full, without: [em], out: $out/without-em}
  - compare_benchmarks:
      title: Without weather, and without land
      reports:
        full: $out/full/test.json
        without LV: $out/without-lv/test.json
        without EM: $out/without-em/test.json
