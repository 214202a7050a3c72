millrace_folder(cli USES duckdb engine files model yaml
  LINKS CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_DEFINITIONS MILLRACE_VERSION="${PROJECT_VERSION}")

# One thread frees what another allocated, which glibc's allocator does slowly. Sanitizers bring
# their own.
if(NOT MILLRACE_SANITIZED)
  target_link_options(millrace_cli INTERFACE
    "LINKER:--push-state,--no-as-needed,${mimalloc_LIBRARY},--pop-state")
endif()
