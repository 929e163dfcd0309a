"""Fire masks from prompts, with SAM2."""
