respite_library(PUBLIC resp PRIVATE command config lifetime net pattern prefix upstream)
