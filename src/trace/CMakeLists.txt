millrace_folder(trace USES archive engine letters operators replay)
