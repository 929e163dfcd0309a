"""Reading recordings and masks from the files they came in."""
