millrace_folder(reruns USES graph)
