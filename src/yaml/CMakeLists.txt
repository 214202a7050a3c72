millrace_folder(yaml LINKS yaml-cpp::yaml-cpp USES graph
  # Sources

  # Transforms
  operators

  # Sinks
  duckdb files

)
