millrace_folder(spool USES graph)
