respite_library(PUBLIC resp net config command metrics prefix upstream dispatch control PRIVATE spdlog::spdlog OpenSSL::Crypto)
