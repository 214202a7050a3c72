millrace_connector(kafka USES reruns LINKS external::rdkafka)
