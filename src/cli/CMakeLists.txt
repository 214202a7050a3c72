millrace_folder(cli USES archive duckdb engine files flink letters model replay starter trace ui
  yaml
  LINKS CLI11::CLI11 external::mimalloc nlohmann_json::nlohmann_json)
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS MILLRACE_VERSION="${PROJECT_VERSION}")
