millrace_folder(lookup USES files memory sql)
