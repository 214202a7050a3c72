millrace_folder(yaml LINKS yaml-cpp::yaml-cpp USES graph
  # Sources
  formats memory

  # Transforms
  operators

  # Sinks
  duckdb files

)
