millrace_folder(engine USES graph LINKS nlohmann_json::nlohmann_json)
