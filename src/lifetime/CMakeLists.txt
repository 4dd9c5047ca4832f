respite_library(PUBLIC resp Boost::headers PRIVATE command config ${CCTZ} Boost::json)
