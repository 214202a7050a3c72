millrace_folder(tables USES reruns spool sql)
