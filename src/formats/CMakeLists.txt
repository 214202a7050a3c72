millrace_folder(formats USES data graph
  LINKS nlohmann_json::nlohmann_json Parquet::parquet_shared simdjson::simdjson)
