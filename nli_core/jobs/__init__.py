"""Training and scoring in a process of their own, which any later process can watch or cancel."""

from nli_core.jobs.job import Job, State, list_jobs, start_job
from nli_core.jobs.uploads import free_run_name, new_run_path, save_uploads

__all__ = [
    "Job",
    "State",
    "free_run_name",
    "list_jobs",
    "new_run_path",
    "save_uploads",
    "start_job",
]
