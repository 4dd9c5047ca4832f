respite_library(PRIVATE PkgConfig::hiredis)
