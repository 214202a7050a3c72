millrace_folder(letters USES engine formats LINKS nlohmann_json::nlohmann_json)
