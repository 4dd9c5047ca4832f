cmake_minimum_required(VERSION 4.4)
project(respite VERSION 0.1.0 LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Respite needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Put a newer g++ on PATH or in CXX, and delete ${PROJECT_BINARY_DIR}.")
endif()

option(RESPITE_WERROR "Treat compiler warnings as errors" OFF)
option(RESPITE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RESPITE_FUZZ "Build the libFuzzer programs; needs Clang" OFF)
option(BUILD_TESTING "Build the unit tests" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules to find, and a file that is scanned for them is left out of a unity build.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
if(RESPITE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(RESPITE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(cmake/dependencies.cmake)
include(cmake/library.cmake)

# Each folder uses only those before it.
foreach(folder resp pattern net command config metrics prefix lifetime coalesce local upstream mirror naming
               cache dispatch control client admin adopt cli)
  add_subdirectory(src/${folder})
endforeach()
add_subdirectory(bench)

include(cmake/packaging.cmake)

# A command crosses these folders in many small calls, which only the linker can inline.
set_target_properties(resp pattern command prefix lifetime coalesce upstream naming cache dispatch client respite
  PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)
