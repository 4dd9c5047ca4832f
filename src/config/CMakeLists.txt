respite_library(PUBLIC pattern PRIVATE command Boost::url PkgConfig::yaml-cpp ${CCTZ})
