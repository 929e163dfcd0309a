"""The peer: stock SAM2, by way of transformers' own video session at 1024 pixels, in fp32.

python stock_sam2.py FRAMES.npy PROMPTS.json MASKS.npy
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import Sam2VideoModel, Sam2VideoProcessor

from firesentry_data.segment.weights import locate
from firesentry_data.spec.options import SAM2_MODEL

frames, prompt = np.load(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())["prompts"][0]
device, folder = "cuda" if torch.cuda.is_available() else "cpu", locate(SAM2_MODEL)
model, processor = Sam2VideoModel.from_pretrained(folder).to(device), Sam2VideoProcessor.from_pretrained(folder)

session = processor.init_video_session(video=list(frames), inference_device=device)
processor.add_inputs_to_inference_session(
    session, frame_idx=0, obj_ids=1, input_points=[[prompt["points"]]], input_labels=[[prompt["labels"]]]
)
masks = [
    processor.post_process_masks([output.pred_masks], [frames.shape[1:3]])[0][0, 0].cpu().numpy()
    for output in model.propagate_in_video_iterator(session, start_frame_idx=0)
]
np.save(sys.argv[3], np.stack(masks))
