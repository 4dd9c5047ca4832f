respite_library(PUBLIC resp PRIVATE command config dispatch metrics naming net prefix upstream Boost::json)
