millrace_folder(files USES formats graph reruns spool tables)
