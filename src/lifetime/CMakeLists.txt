respite_library(PUBLIC resp PRIVATE command config ${CCTZ} Boost::json)
