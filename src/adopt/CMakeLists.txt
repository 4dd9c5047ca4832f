respite_library(PUBLIC net resp upstream PRIVATE config prefix)
