respite_library(PUBLIC command resp PRIVATE config lifetime net pattern prefix upstream)
