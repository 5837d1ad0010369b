from dashboard import shell

shell.header("models", shell.md(shell.current_run().name))
