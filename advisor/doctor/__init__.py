"""Why a job failed, and what is wrong with a script before it is submitted."""
