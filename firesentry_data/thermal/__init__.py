"""False-colour palettes and the heat behind them."""
