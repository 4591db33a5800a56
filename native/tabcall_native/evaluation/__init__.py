"""What `tabcall eval` needs of a host: files of cases, saved progress, and reports."""
