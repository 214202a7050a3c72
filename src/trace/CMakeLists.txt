millrace_folder(trace USES archive engine operators replay)
