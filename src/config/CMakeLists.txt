respite_library(PUBLIC pattern PRIVATE Boost::url PkgConfig::yaml-cpp ${CCTZ})
