from dashboard import shell

shell.header("confusion", shell.md(shell.current_run().name))
