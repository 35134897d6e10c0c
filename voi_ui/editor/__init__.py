"""The parts of the Model page: the canvas, the grids and the forms that change a model."""
