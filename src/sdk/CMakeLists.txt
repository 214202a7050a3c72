millrace_folder(sdk USES cli duckdb engine files lookup memory operators spool yaml
  LINKS simdjson::simdjson)
add_library(millrace::sdk ALIAS millrace_sdk)
