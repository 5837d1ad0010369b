from dashboard import shell

shell.header("compare", shell.md(shell.current_run().name))
