millrace_folder(model USES base)
