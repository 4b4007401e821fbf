"""Patterns for the parts of a Go template."""

ACTION = r"\{\{(?!-?\s*/\*)(?s:`[^`]{0,2000}+`|(?!\}\}|\{\{).)*+\}\}"  # other than a comment
STRING = r'"(?:[^"\\]|\\.)*+"|`[^`]*+`'
VALUES_KEY = r"\.Values\.([\w.]+)"
