"""Bounds on untrusted input. Past one, the result is a gap or an unknown that names it."""

FILE_BYTES = 20_000_000
NESTING_DEPTH = 100
YAML_NODES = 1_000_000  # in one file, with aliases expanded
YAML_DOCUMENTS = 50_000  # in one file, or under one kustomization
HCL_BLOCK_LENGTH = 1_000_000  # of a top-level block, or of a whole var or Terragrunt file
NESTED_VALUES = 500_000  # in one Terraform value
EXPANSION = 20_000  # instances from count and for_each under one root, and elements of one range() or setproduct()
MODULE_DEPTH = 20
MODULE_INSTANCES = 10_000  # under one root
EVALUATION_STEPS = 1_000_000  # turns of loops, and values made or walked, under one root
STRING_LENGTH = 5_000_000
SUBSTITUTED_LENGTH = 200_000  # of all that $(VAR) brings into one container
SOURCE_LENGTH = 1_000_000  # past this a file of source code is a bundle, or generated
SOURCE_LINE_LENGTH = 50_000
LARGEST_NUMBER = 10**12
SCAN_SECONDS = 300
RENDER_SECONDS = 25
RENDER_MEMORY_BYTES = 3_000_000_000
RENDER_BYTES = 50_000_000
