"""What is deployed as a whole: roots, charts, overlays and loose files."""
