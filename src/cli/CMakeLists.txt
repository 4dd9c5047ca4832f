respite_library(PUBLIC config metrics net PRIVATE admin adopt client resp spdlog::spdlog)

add_executable(respite main.cpp)
target_link_libraries(respite PRIVATE cli CLI11::CLI11)
target_compile_definitions(respite PRIVATE RESPITE_VERSION="${PROJECT_VERSION}")
set_target_properties(respite PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  COMPILE_WARNING_AS_ERROR ${RESPITE_WERROR})
