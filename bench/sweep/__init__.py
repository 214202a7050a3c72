"""Times every source, format, transform, window and sink against one plain job."""
