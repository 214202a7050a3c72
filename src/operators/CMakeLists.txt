millrace_folder(operators USES graph model sql)
