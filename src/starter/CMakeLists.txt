millrace_folder(starter USES files sql yaml LINKS nlohmann_json::nlohmann_json)
