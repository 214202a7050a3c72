millrace_folder(data USES base host)
