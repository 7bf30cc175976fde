"""A smooth function through a table's exact rows, which stands in for the formula behind them."""
