millrace_folder(cli USES engine LINKS CLI11::CLI11 nlohmann_json::nlohmann_json)
