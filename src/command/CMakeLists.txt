respite_library(PUBLIC resp)
