millrace_folder(sql USES data LINKS external::duckdb nlohmann_json::nlohmann_json)
