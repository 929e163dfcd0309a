"""The parts of `masks import` and `masks export`: what is read, what is written, and the way to the grid."""
