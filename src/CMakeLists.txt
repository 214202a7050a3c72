millrace_add_subfolders(.)
millrace_add_subfolders(io)
