respite_library(PRIVATE config local net resp upstream)
