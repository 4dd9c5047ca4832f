respite_library(PUBLIC metrics net PRIVATE Boost::headers)
