respite_library(PUBLIC command resp Boost::headers PRIVATE config lifetime net pattern prefix upstream)
