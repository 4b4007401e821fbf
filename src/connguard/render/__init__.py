"""Helm and Kustomize, run on a copy of their inputs, with their output traced back to those inputs."""
