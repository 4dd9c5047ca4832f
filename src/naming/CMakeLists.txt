respite_library(PUBLIC command resp Boost::headers PRIVATE coalesce config lifetime net pattern prefix upstream)
