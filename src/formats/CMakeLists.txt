millrace_folder(formats USES data graph
  LINKS external::iconv nlohmann_json::nlohmann_json Parquet::parquet_shared simdjson::simdjson)
