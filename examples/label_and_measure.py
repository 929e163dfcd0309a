"""Label a few frames from three clicks, score them, and measure the fire with plain xarray.

Run `firesentry-data demo` first: this works on its store.
"""

import xarray as xr

import firesentry_data as fs
from firesentry_data.synthetic.clicks import clicks

STORE, REGION = "demo/burn.zarr", "simulated"

# A person would look at the frame and click. The simulated burn comes with its truth, so the clicks come from that.
truth = xr.open_zarr(STORE, group=REGION).mask_truth
prompt = fs.Prompt(region=REGION, frame=60, points=clicks(truth[60].values == 1, 3))
fs.annotate(STORE, prompts=fs.Prompts(prompts=[prompt]), frames="60:65", layer="example", quality="fast")

report = fs.qa_report(STORE, pred="example", ref="truth")
print(f"Fire IoU against the truth: {report.overall.iou:.3f}")

labelled = xr.open_zarr(STORE, group=REGION).mask_example[60:65]
for frame in labelled:
    print(f"{float(frame.elapsed):5.0f} s  {int((frame == 1).sum())} pixels of fire")
