"""The `cdt` kind: the density operators of Blacoe, Kashefi and Lapata."""
