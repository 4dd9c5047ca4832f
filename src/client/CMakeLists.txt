respite_library(PUBLIC resp net config command metrics prefix upstream dispatch control PRIVATE naming pattern spdlog::spdlog OpenSSL::Crypto)
