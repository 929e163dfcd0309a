"""Land and vegetation maps, brought onto a georeferenced grid."""
