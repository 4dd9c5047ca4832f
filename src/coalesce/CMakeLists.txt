respite_library(PUBLIC config metrics TEST pattern)
