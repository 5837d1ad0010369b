"""What the library needs of the machine: folders, downloads, threads, progress and a compiler."""
