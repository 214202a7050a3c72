millrace_find_library(prometheus-cpp-core prometheus/text_serializer.h)
# The header alone: its CMake target would bring in TLS and compression, which this does not use.
find_path(httplib_INCLUDE httplib.h REQUIRED)
millrace_connector(ui USES engine model
  LINKS external::prometheus-cpp-core nlohmann_json::nlohmann_json)
target_include_directories(millrace-ui SYSTEM PRIVATE ${httplib_INCLUDE})
millrace_embed(millrace-ui millrace::ui page_files ${CMAKE_CURRENT_SOURCE_DIR}/page *)
# It is slow to compile, and seldom changes.
set_source_files_properties(http_server.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
