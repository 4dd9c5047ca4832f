respite_library(PUBLIC config metrics)
