respite_library(PUBLIC Boost::headers Threads::Threads PRIVATE OpenSSL::SSL spdlog::spdlog)
