respite_library(PUBLIC resp PRIVATE command config dispatch metrics naming net upstream Boost::json)
