millrace_folder(graph USES data state)
