millrace_folder(replay USES archive engine model sql)
