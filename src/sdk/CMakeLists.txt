millrace_folder(sdk USES cli duckdb engine files lookup memory operators spool yaml
  LINKS simdjson::simdjson)
target_compile_features(millrace_sdk PUBLIC cxx_std_23)
add_library(millrace::sdk ALIAS millrace_sdk)
