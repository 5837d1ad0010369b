"""Write and read run folders. Training passes everything to the pages and reports through one."""
