"""Upper bounds on the maximum expected utility. Each method takes a plain diagram and offers its bounds to a search."""
