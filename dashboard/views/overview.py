from dashboard import shell

shell.header("overview", shell.md(shell.current_run().name))
