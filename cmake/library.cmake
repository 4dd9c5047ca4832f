# respite_library([PUBLIC lib...] [PRIVATE lib...] [TEST lib...])
#
# Makes the current folder a library of the same name. Its *_test.cpp files become the program FOLDER_test.
# With RESPITE_FUZZ, each NAME_fuzz.cpp becomes the program fuzzers/NAME_fuzz.
# Each NAME.lua in it can be included, as a string literal, from "FOLDER/NAME.lua.inc".
function(respite_library)
  cmake_parse_arguments(links "" "" "PUBLIC;PRIVATE;TEST" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)

  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "(_test|_fuzz|/main)\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(${name} PUBLIC ${links_PUBLIC} PRIVATE ${links_PRIVATE})
  set_target_properties(${name} PROPERTIES COMPILE_WARNING_AS_ERROR ${RESPITE_WERROR})

  file(GLOB scripts CONFIGURE_DEPENDS *.lua)
  foreach(script IN LISTS scripts)
    cmake_path(GET script FILENAME file)
    file(READ ${script} lua)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}/${file}.inc CONTENT "R\"lua(@lua@)lua\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  endforeach()

  file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.cpp)
  if(RESPITE_FUZZ)
    foreach(source IN LISTS fuzzers)
      cmake_path(GET source STEM fuzzer)
      add_executable(${fuzzer} ${source})
      target_link_libraries(${fuzzer} PRIVATE ${name} -fsanitize=fuzzer)
      set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
    endforeach()
  endif()

  file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
  if(BUILD_TESTING AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE ${name} ${links_TEST} GTest::gmock_main)
    # GoogleTest's macros take far longer to optimise than to run.
    target_compile_options(${name}_test PRIVATE -O0)
    gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST)
  endif()
endfunction()
