millrace_folder(archive USES files formats graph)
