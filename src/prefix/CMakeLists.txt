respite_library(PUBLIC command resp PRIVATE pattern OpenSSL::Crypto)
