millrace_folder(memory USES graph)
