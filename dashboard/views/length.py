from dashboard import shell

shell.header("length", shell.md(shell.current_run().name))
