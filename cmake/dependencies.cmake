find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(CLI11 CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(Threads REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(yaml-cpp REQUIRED IMPORTED_TARGET yaml-cpp)
# prometheus-cpp's CMake package would also ask for an HTTP client and server that Respite does not use.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
find_library(CCTZ cctz REQUIRED)

if(BUILD_TESTING)
  find_package(GTest CONFIG REQUIRED)
  include(GoogleTest)
  enable_testing()
endif()
