respite_library(PUBLIC config metrics net resp PRIVATE spdlog::spdlog)
