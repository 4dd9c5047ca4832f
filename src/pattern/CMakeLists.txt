respite_library(PRIVATE Boost::headers)
