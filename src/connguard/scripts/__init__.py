"""The commands that a repository's scripts, pipelines and Dockerfiles would run."""
